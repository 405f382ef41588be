/*
 * A turn first sorts its events, then writes one bucket after another, so each file gets one write
 * and one sync however the events were mixed. Between turns every bucket has an open file.
 */
#include "agent/sinks/hdfs/buckets.h"

#include "agent/sinks/hdfs/local.h"
#include "base/clock.h"
#include "base/error.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    TURN_BYTES = 8 << 20,
    TURN_ROLLS = 16,
};

typedef struct bucket {
    const char *key; /* first, for the tree; points to `text` */
    size_t folder_len;

    kt_hdfs_output *output; /* optional */
    int64_t events, body_bytes;
    int64_t roll_at, idle_at;
    TAILQ_ENTRY(bucket) use; /* while it has a file */

    size_t waiting;     /* its events in this turn */
    size_t first, last; /* of them */
    bool written;
    STAILQ_ENTRY(bucket) turn; /* while it has some */
    char text[];
} bucket;

typedef struct {
    const kt_event *event;
    size_t next; /* of the same bucket */
} waiting_event;

struct kt_hdfs_buckets {
    const kt_component *sink;
    const kt_hdfs_conf *conf;
    bool local;
    kt_hdfs_paths *paths;
    kt_hdfs_files *files;

    void *by_key;                /* a tsearch tree: no header can make it slow */
    TAILQ_HEAD(, bucket) by_use; /* the least recently used is first */
    int64_t open_count;
    int64_t due; /* no file's time is up before this */
    bool told_crowded;

    STAILQ_HEAD(, bucket) turn;
    bucket *latest;
    waiting_event *waiting;
    size_t waiting_count, waiting_capacity;
    int64_t waiting_bytes;
    kt_event *run; /* the events of one write */
    size_t run_capacity;
};

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

kt_hdfs_buckets *kt_hdfs_buckets_new(const kt_hdfs_destination *destination, kt_hdfs_paths *paths,
                                     kt_hdfs_files *files)
{
    kt_hdfs_buckets *buckets = malloc(sizeof *buckets);
    if (!buckets)
        return NULL;
    *buckets = (kt_hdfs_buckets){
        .sink = destination->sink,
        .conf = destination->sink->conf,
        .local = !*destination->addresses,
        .paths = paths,
        .files = files,
        .due = KT_NEVER,
    };
    TAILQ_INIT(&buckets->by_use);
    STAILQ_INIT(&buckets->turn);
    return buckets;
}

static void end_file(kt_hdfs_buckets *buckets, bucket *item)
{
    if (!item->output)
        return;
    kt_hdfs_files_end(buckets->files, item->output);
    item->output = NULL;
    item->events = item->body_bytes = 0;
    TAILQ_REMOVE(&buckets->by_use, item, use);
    buckets->open_count--;
}

/* A bucket of this turn lasts until the turn is settled. */
static void retire(kt_hdfs_buckets *buckets, bucket *item)
{
    end_file(buckets, item);
    if (item->waiting > 0)
        return;
    tdelete(item, &buckets->by_key, compare_keys);
    free(item);
}

void kt_hdfs_buckets_free(kt_hdfs_buckets *buckets)
{
    if (!buckets)
        return;
    for (bucket *item, *next = TAILQ_FIRST(&buckets->by_use); (item = next); retire(buckets, item))
        next = TAILQ_NEXT(item, use);
    free(buckets->waiting);
    free(buckets->run);
    free(buckets);
}

static bucket *find_or_add(kt_hdfs_buckets *buckets)
{
    const kt_buffer *key = &buckets->paths->key;
    bucket **known = (bucket **)tfind((const void *)&key->data, &buckets->by_key, compare_keys);
    if (known)
        return *known;
    bucket *item = calloc(1, sizeof *item + key->len + 1);
    if (!item)
        return NULL;
    item->key = memcpy(item->text, key->data, key->len);
    item->folder_len = buckets->paths->folder_len;
    if (tsearch(item, &buckets->by_key, compare_keys))
        return item;
    free(item);
    return NULL;
}

static void enqueue(kt_hdfs_buckets *buckets, bucket *item, const kt_event *event)
{
    size_t index = buckets->waiting_count++;
    buckets->waiting[index].event = event;
    buckets->waiting_bytes += (int64_t)event->body.len;
    if (item->waiting++ > 0) {
        buckets->waiting[item->last].next = index;
    } else {
        item->first = index;
        STAILQ_INSERT_TAIL(&buckets->turn, item, turn);
        if (item->output) {
            TAILQ_REMOVE(&buckets->by_use, item, use);
            TAILQ_INSERT_TAIL(&buckets->by_use, item, use);
        }
    }
    item->last = index;
}

kt_status kt_hdfs_buckets_add(kt_hdfs_buckets *buckets, const kt_event *events, size_t count,
                              kt_error *err)
{
    if (!kt_array_reserve(&buckets->waiting, &buckets->waiting_capacity,
                          buckets->waiting_count + count, sizeof *buckets->waiting))
        return kt_fail_nomem(err);
    int64_t now_ms = kt_epoch_ms();
    for (size_t i = 0; i < count; i++) {
        if (!kt_hdfs_paths_place(buckets->paths, &events[i], now_ms))
            return kt_fail_nomem(err);
        if ((buckets->paths->changed || !buckets->latest) &&
            !(buckets->latest = find_or_add(buckets)))
            return kt_fail_nomem(err);
        enqueue(buckets, buckets->latest, &events[i]);
    }
    return KT_OK;
}

static bool reaches(int64_t amount, int64_t limit)
{
    return limit > 0 && amount >= limit;
}

bool kt_hdfs_buckets_full(const kt_hdfs_buckets *buckets)
{
    return buckets->waiting_bytes >= TURN_BYTES ||
           reaches(buckets->waiting_bytes / TURN_ROLLS, buckets->conf->roll_size) ||
           reaches((int64_t)buckets->waiting_count / TURN_ROLLS, buckets->conf->roll_count);
}

static int64_t deadline_in(int64_t seconds)
{
    return seconds > 0 ? kt_deadline(kt_sooner(seconds, INT32_MAX) * 1000) : KT_NEVER;
}

static void make_room(kt_hdfs_buckets *buckets)
{
    bool at_limit = buckets->open_count >= buckets->conf->max_open_files;
    if (buckets->open_count == 0 || !(at_limit || (buckets->local && kt_hdfs_local_crowded())))
        return;
    if (!at_limit && !buckets->told_crowded)
        kt_log(&buckets->sink->logger, KT_LOG_WARNING,
               "closing files early: the limit on descriptors allows %lld, not hdfs.maxOpenFiles "
               "(%lld); raise `ulimit -n`",
               (long long)buckets->open_count, (long long)buckets->conf->max_open_files);
    buckets->told_crowded |= !at_limit;
    retire(buckets, TAILQ_FIRST(&buckets->by_use));
}

static kt_status write_run(kt_hdfs_buckets *buckets, bucket *item, size_t count, kt_error *err)
{
    if (item->output)
        return kt_hdfs_files_append(buckets->files, item->output, buckets->run, count, err);
    make_room(buckets);
    kt_status rc = kt_hdfs_files_create(buckets->files, item->key, item->folder_len, buckets->run,
                                        count, &item->output, err);
    if (rc != KT_OK)
        return rc;
    TAILQ_INSERT_TAIL(&buckets->by_use, item, use);
    buckets->open_count++;
    item->roll_at = deadline_in(buckets->conf->roll_interval_s);
    return KT_OK;
}

static kt_status write_bucket(kt_hdfs_buckets *buckets, bucket *item, kt_error *err)
{
    const kt_hdfs_conf *conf = buckets->conf;
    if (!kt_array_reserve(&buckets->run, &buckets->run_capacity, item->waiting, sizeof(kt_event)))
        return kt_fail_nomem(err);
    item->written = true;
    size_t count = 0, index = item->first;
    for (size_t left = item->waiting; left-- > 0; index = buckets->waiting[index].next) {
        const kt_event *event = buckets->waiting[index].event;
        buckets->run[count++] = *event;
        item->events++;
        item->body_bytes += (int64_t)event->body.len;
        bool full =
            reaches(item->events, conf->roll_count) || reaches(item->body_bytes, conf->roll_size);
        if (!full && left > 0)
            continue;
        kt_status rc = write_run(buckets, item, count, err);
        if (rc != KT_OK || (rc = kt_hdfs_files_sync(buckets->files, item->output, err)) != KT_OK)
            return rc;
        count = 0;
        if (full)
            end_file(buckets, item);
    }
    item->idle_at = deadline_in(conf->idle_timeout_s);
    if (item->output)
        buckets->due = kt_sooner(buckets->due, kt_sooner(item->roll_at, item->idle_at));
    return KT_OK;
}

kt_status kt_hdfs_buckets_write(kt_hdfs_buckets *buckets, kt_error *err)
{
    kt_status rc = KT_OK;
    for (bucket *item = STAILQ_FIRST(&buckets->turn); item && rc == KT_OK;
         item = STAILQ_NEXT(item, turn))
        rc = write_bucket(buckets, item, err);
    return rc;
}

void kt_hdfs_buckets_settle(kt_hdfs_buckets *buckets, bool failed)
{
    for (bucket *item, *next = STAILQ_FIRST(&buckets->turn); (item = next);) {
        next = STAILQ_NEXT(item, turn);
        bool spoilt = failed && item->written;
        item->waiting = 0;
        item->written = false;
        if (spoilt || !item->output)
            retire(buckets, item);
    }
    STAILQ_INIT(&buckets->turn);
    buckets->latest = NULL;
    buckets->waiting_count = 0;
    buckets->waiting_bytes = 0;
}

int64_t kt_hdfs_buckets_roll(kt_hdfs_buckets *buckets)
{
    int64_t now = kt_now_ms();
    if (now < buckets->due)
        return buckets->due;
    buckets->due = KT_NEVER;
    for (bucket *item, *next = TAILQ_FIRST(&buckets->by_use); (item = next);) {
        next = TAILQ_NEXT(item, use);
        int64_t due = kt_sooner(item->roll_at, item->idle_at);
        if (now >= due)
            retire(buckets, item);
        else
            buckets->due = kt_sooner(buckets->due, due);
    }
    return buckets->due;
}
