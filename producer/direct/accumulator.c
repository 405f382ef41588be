/*
 * No wake-up is lost: a sender announces its lane and then reads `asleep_until`, while the I/O
 * thread writes `asleep_until` and then looks for announcements, so one of them sees the other.
 *
 * Lock order: a lane's latch, then the pool's lock. A thread holds one latch at a time.
 */
#include "producer/direct/accumulator.h"

#include "base/clock.h"
#include "base/error.h"
#include "producer/direct/batch_fill.h"
#include "producer/direct/lane_table.h"
#include "producer/latch.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define AWAKE INT64_MIN
#define AT_ONCE INT64_MIN

typedef struct lane_state {
    alignas(KT_CACHE_LINE) kt_lane shown;
    kt_latch latch;
    bool stirred;      /* announced, and not yet returned to the I/O thread */
    atomic_uint ratio; /* how well its batches compress */
    kt_batch_body
        *_Atomic open; /* the newest batch, if it has room; prefetched without the latch */
    kt_direct_batch *oldest, *newest;
    size_t expected; /* the memory that its last batch filled */
    struct lane_state *next_stirred;
} lane_state;

struct kt_accumulator {
    kt_lane_table topics; /* by a route's index, each a kt_lane_table of lanes by partition */
    kt_pool *pool;
    const kt_producer_settings *settings;
    int wake_fd;
    pthread_mutex_t adding; /* to the tables */

    alignas(KT_CACHE_LINE) lane_state *_Atomic announced; /* newest first */
    _Atomic int64_t asleep_until;
    lane_state *collected; /* the I/O thread's, oldest first */
};

_Static_assert((int)KT_COMPRESSION_GZIP == KT_CODEC_GZIP &&
                   (int)KT_COMPRESSION_SNAPPY == KT_CODEC_SNAPPY &&
                   (int)KT_COMPRESSION_LZ4 == KT_CODEC_LZ4 &&
                   (int)KT_COMPRESSION_ZSTD == KT_CODEC_ZSTD,
               "a setting's value is its codec's");

static void *allocate_lines(size_t size)
{
    void *memory = aligned_alloc(KT_CACHE_LINE, size);
    return memory ? memset(memory, 0, size) : NULL;
}

kt_status kt_accumulator_open(const kt_settings *settings, int wake_fd, kt_accumulator **out,
                              kt_error *err)
{
    *out = NULL;
    /* The quarter more is for the unfilled ends of tiles, and for compressed copies. */
    size_t memory = (size_t)settings->producer.buffer_memory;
    kt_pool *pool = kt_pool_new(memory + memory / 4);
    kt_accumulator *accumulator = pool ? allocate_lines(sizeof *accumulator) : NULL;
    if (!accumulator) {
        kt_pool_free(pool);
        return kt_fail_nomem(err);
    }
    kt_pool_workbench(pool)->codecs.level = settings->producer.compression_level;
    accumulator->pool = pool;
    accumulator->settings = &settings->producer;
    accumulator->wake_fd = wake_fd;
    pthread_mutex_init(&accumulator->adding, NULL);
    atomic_init(&accumulator->asleep_until, AWAKE);
    *out = accumulator;
    return KT_OK;
}

static void free_lane(void *item, void *pool)
{
    for (kt_direct_batch *batch; (batch = kt_lane_take(item));)
        kt_direct_batch_release(batch, pool);
    free(item);
}

static void free_topic(void *lanes, void *pool)
{
    kt_lane_table_free(lanes, free_lane, pool);
    free(lanes);
}

void kt_accumulator_close(kt_accumulator *accumulator)
{
    if (!accumulator)
        return;
    kt_lane_table_free(&accumulator->topics, free_topic, accumulator->pool);
    kt_pool_free(accumulator->pool);
    pthread_mutex_destroy(&accumulator->adding);
    free(accumulator);
}

kt_pool *kt_accumulator_pool(kt_accumulator *accumulator)
{
    return accumulator->pool;
}

static kt_lane_table *add_topic(kt_accumulator *accumulator, const kt_route *route)
{
    pthread_mutex_lock(&accumulator->adding);
    kt_lane_table *lanes = kt_lane_table_get(&accumulator->topics, route->index);
    if (!lanes && (lanes = calloc(1, sizeof *lanes)) &&
        !kt_lane_table_set(&accumulator->topics, route->index, lanes)) {
        free(lanes);
        lanes = NULL;
    }
    pthread_mutex_unlock(&accumulator->adding);
    return lanes;
}

static lane_state *add_lane(kt_accumulator *accumulator, kt_lane_table *lanes,
                            const kt_route *route, int32_t partition)
{
    pthread_mutex_lock(&accumulator->adding);
    lane_state *added = kt_lane_table_get(lanes, (size_t)partition);
    if (!added && (added = allocate_lines(sizeof *added))) {
        added->shown = (kt_lane){.route = route, .partition = partition};
        atomic_init(&added->ratio, KT_RATIO_ONE);
        if (!kt_lane_table_set(lanes, (size_t)partition, added)) {
            free(added);
            added = NULL;
        }
    }
    pthread_mutex_unlock(&accumulator->adding);
    return added;
}

/* With the latch held. `*due` becomes the time by which the I/O thread must have looked. */
static void stir(kt_accumulator *accumulator, lane_state *stirred, int64_t when, int64_t *due)
{
    if (when < *due)
        *due = when;
    if (stirred->stirred)
        return;
    stirred->stirred = true;
    lane_state *head = atomic_load(&accumulator->announced);
    do
        stirred->next_stirred = head;
    while (!atomic_compare_exchange_weak(&accumulator->announced, &head, stirred));
}

static void wake_by(kt_accumulator *accumulator, int64_t due)
{
    if (due < atomic_load(&accumulator->asleep_until) &&
        atomic_exchange(&accumulator->asleep_until, AWAKE) != AWAKE)
        eventfd_write(accumulator->wake_fd, 1);
}

/*
 * As in Java, batch.size counts compressed bytes, by an estimate with a margin of 5%. Unlike there,
 * a wrong estimate cannot take a batch past max.request.size.
 */
static size_t size_limit(const kt_producer_settings *settings, lane_state *into)
{
    uint64_t limit = (uint64_t)settings->batch_size, most = (uint64_t)settings->max_request_size;
    if (settings->compression != KT_COMPRESSION_NONE) {
        unsigned ratio = atomic_load_explicit(&into->ratio, memory_order_relaxed);
        limit = limit * KT_RATIO_ONE / (ratio + ratio / 20);
        if (most > KT_DECOMPRESSED_MAX)
            most = KT_DECOMPRESSED_MAX;
    }
    return (size_t)(limit < most ? limit : most);
}

static void close_batch(lane_state *of)
{
    of->expected = kt_body_used(of->open);
    of->open = NULL;
}

static void mark_full(kt_accumulator *accumulator, lane_state *of, int64_t *due)
{
    if (of->oldest == of->newest)
        stir(accumulator, of, AT_ONCE, due);
    close_batch(of);
}

static bool begin_batch(kt_accumulator *accumulator, lane_state *into, const kt_parcel *parcel,
                        int64_t timestamp, int64_t *due)
{
    const kt_producer_settings *settings = accumulator->settings;
    int64_t now = kt_now_ms();
    kt_batch_body like = {
        .batch = {.route = into->shown.route,
                  .partition = into->shown.partition,
                  .created_at = now},
        .limit = size_limit(settings, into),
        .expected = into->expected,
        .codec = (kt_codec)settings->compression,
        .ratio = &into->ratio,
    };
    /* After a large record, small ones must not each get a large tile. */
    if (like.expected > 2 * like.limit)
        like.expected = 2 * like.limit;
    kt_batch_body *body = kt_body_new(accumulator->pool, &like);
    if (!body)
        return false;
    if (kt_body_add(body, accumulator->pool, parcel, timestamp) != KT_FILL_DONE) {
        kt_direct_batch_release(&body->batch, accumulator->pool);
        return false;
    }
    if (into->oldest) {
        into->newest->next = &body->batch;
    } else {
        into->oldest = &body->batch;
        stir(accumulator, into, now + settings->linger_ms, due);
    }
    into->newest = &body->batch;
    into->open = body;
    return true;
}

static __attribute__((noinline)) bool add_slowly(kt_accumulator *accumulator, lane_state *into,
                                                 const kt_parcel *parcel, int64_t timestamp,
                                                 int64_t *due)
{
    if (into->open) {
        kt_fill result = kt_body_add(into->open, accumulator->pool, parcel, timestamp);
        if (result != KT_FILL_FULL)
            return result == KT_FILL_DONE;
        mark_full(accumulator, into, due);
    }
    return begin_batch(accumulator, into, parcel, timestamp, due);
}

/* With many partitions, each record's batch has left the nearest cache since its last record. */
static void prefetch_batch(kt_lane_table *lanes, int32_t partition)
{
    lane_state *soon = kt_lane_table_get(lanes, (size_t)partition);
    kt_batch_body *body = soon ? atomic_load_explicit(&soon->open, memory_order_relaxed) : NULL;
    if (!body)
        return;
    __builtin_prefetch(kt_body_tiles(body));
    __builtin_prefetch(&body->batch.count);
    __builtin_prefetch(&body->tail);
    __builtin_prefetch(&body->listener);
}

size_t kt_accumulator_append(kt_accumulator *accumulator, const kt_route *route,
                             const kt_parcel *parcels, size_t count)
{
    kt_lane_table *lanes = kt_lane_table_get(&accumulator->topics, route->index);
    if (!lanes && !(lanes = add_topic(accumulator, route)))
        return 0;
    int64_t now = -1, due = KT_NEVER;
    lane_state *held = NULL;
    size_t done = 0;
    for (; done < count; done++) {
        const kt_parcel *parcel = &parcels[done];
        int32_t partition = parcel->record.partition;
        int64_t timestamp = parcel->record.timestamp_ms;
        if (!(parcel->record.flags & KT_RECORD_TIMESTAMP))
            timestamp = now >= 0 ? now : (now = kt_epoch_ms_often());
        if (!held || held->shown.partition != partition) {
            if (held)
                kt_latch_unlock(&held->latch);
            if (done + 3 < count)
                prefetch_batch(lanes, parcels[done + 3].record.partition);
            held = kt_lane_table_get(lanes, (size_t)partition);
            if (!held && !(held = add_lane(accumulator, lanes, route, partition)))
                break;
            kt_latch_lock(&held->latch);
        }
        kt_batch_body *open = held->open;
        if (!(open && kt_body_add_quickly(open, parcel, timestamp)) &&
            !add_slowly(accumulator, held, parcel, timestamp, &due))
            break;
        open = held->open;
        if (open->size >= open->limit)
            mark_full(accumulator, held, &due);
    }
    if (held)
        kt_latch_unlock(&held->latch);
    if (due != KT_NEVER)
        wake_by(accumulator, due);
    return done;
}

static void collect(kt_accumulator *accumulator)
{
    if (!atomic_load(&accumulator->announced))
        return;
    for (lane_state *at = atomic_exchange(&accumulator->announced, NULL), *next; at; at = next) {
        next = at->next_stirred;
        at->next_stirred = accumulator->collected;
        accumulator->collected = at;
    }
}

kt_lane *kt_accumulator_next_stirred(kt_accumulator *accumulator)
{
    if (!accumulator->collected)
        collect(accumulator);
    lane_state *next = accumulator->collected;
    if (!next)
        return NULL;
    accumulator->collected = next->next_stirred;
    kt_latch_lock(&next->latch);
    next->stirred = false;
    kt_latch_unlock(&next->latch);
    return &next->shown;
}

bool kt_accumulator_doze(kt_accumulator *accumulator, int64_t until)
{
    atomic_store(&accumulator->asleep_until, until);
    if (!accumulator->collected && !atomic_load(&accumulator->announced))
        return true;
    kt_accumulator_awake(accumulator);
    return false;
}

void kt_accumulator_awake(kt_accumulator *accumulator)
{
    atomic_store(&accumulator->asleep_until, AWAKE);
}

bool kt_lane_peek(kt_lane *lane, kt_lane_head *head)
{
    lane_state *of = (lane_state *)lane;
    kt_latch_lock(&of->latch);
    const kt_batch_body *oldest = kt_body_of(of->oldest);
    if (oldest)
        *head = (kt_lane_head){oldest->batch.created_at, oldest->size, oldest != of->open};
    kt_latch_unlock(&of->latch);
    return oldest != NULL;
}

kt_direct_batch *kt_lane_take(kt_lane *lane)
{
    lane_state *of = (lane_state *)lane;
    kt_latch_lock(&of->latch);
    kt_direct_batch *batch = of->oldest;
    if (batch) {
        if (kt_body_of(batch) == of->open)
            close_batch(of);
        of->oldest = batch->next;
        batch->next = NULL;
    }
    kt_latch_unlock(&of->latch);
    return batch;
}
