/* The directory's calls that block, each on its caller's thread. */
#include "producer/direct/directory_state.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cluster/client.h"
#include "cluster/undelivered.h"

#include <sys/eventfd.h>

enum {
    KNOCKS_AT_ONCE = 32,
    KNOCK_AGAIN_MS = 100,
};

static kt_status check_open(const kt_directory *directory, kt_error *err)
{
    if (atomic_load(&directory->interrupted))
        return kt_fail(err, KT_ECLOSED, "the producer is closed");
    return KT_OK;
}

/* Waits for `counter` to change. Under the lock, which it releases meanwhile. */
static kt_status await_answer(kt_directory *directory, const uint64_t *counter, int timeout_ms,
                              bool patient, kt_error *err)
{
    kt_metadata_wait wait = {.start_ms = kt_now_ms(), .timeout_ms = timeout_ms, .patient = patient};
    int64_t deadline = kt_deadline(timeout_ms);
    uint64_t before = *counter;
    kt_status rc = check_open(directory, err);
    while (rc == KT_OK && *counter == before) {
        kt_cond_wait_until(&directory->learnt, &directory->lock,
                           kt_deadline(kt_time_left(deadline, KT_WATCH_INTERVAL_MS)));
        if (*counter != before || (rc = check_open(directory, err)) != KT_OK)
            break;
        pthread_mutex_unlock(&directory->lock); /* a verdict may probe the address */
        rc = kt_watch_judge_wait(&directory->watch, &wait, atomic_load(&directory->connected), err);
        pthread_mutex_lock(&directory->lock);
    }
    return rc;
}

static kt_status describe(kt_directory *directory, const char *name, int timeout_ms,
                          kt_topology *out, kt_error *err)
{
    *out = (kt_topology){0};
    pthread_mutex_lock(&directory->lock);
    kt_map_topic *topic = kt_map_enter(&directory->map, name);
    if (!topic) {
        pthread_mutex_unlock(&directory->lock);
        return kt_fail_nomem(err);
    }
    kt_directory_wish(directory, topic, true);
    topic->waiters++;
    kt_status rc = await_answer(directory, &topic->answered, timeout_ms, true, err);
    topic->waiters--;
    if (rc == KT_OK)
        rc = kt_map_copy(&directory->map, topic, out, err);
    /* Records are about to follow, so their id is fetched while the leader is dialled. */
    if (rc == KT_OK && topic->info.status == KT_OK && directory->settings->producer.idempotent &&
        !directory->producer.ever_wanted)
        kt_directory_wish_id(directory);
    pthread_mutex_unlock(&directory->lock);
    return rc;
}

kt_status kt_directory_describe(kt_directory *directory, const kt_route *route, int timeout_ms,
                                kt_topology *out, kt_error *err)
{
    return describe(directory, route->name, timeout_ms, out, err);
}

kt_status kt_directory_connect(kt_directory *directory, kt_error *err)
{
    pthread_mutex_lock(&directory->lock);
    directory->connect_waiters++;
    directory->wants_any_answer = true;
    eventfd_write(directory->work_fd, 1);
    kt_status rc = await_answer(directory, &directory->answers, KT_REACH_TIMEOUT_MS, false, err);
    if (--directory->connect_waiters == 0)
        directory->wants_any_answer = false;
    pthread_mutex_unlock(&directory->lock);
    return rc == KT_ETIMEOUT ? kt_wrap(err, KT_EUNREACHABLE, "cannot connect") : rc;
}

typedef struct {
    kt_directory *directory;
    int64_t deadline;
} inquiry;

/* A connection made only to see whether it can be. */
typedef struct {
    int32_t id;
    kt_address address;
    kt_connection *connection;
    int64_t dial_at;
    bool connected;
} knock;

static void advance_knock(kt_directory *directory, knock *at, short revents)
{
    if (!at->connection && kt_now_ms() >= at->dial_at)
        at->connection = kt_connection_open(directory->dialer, &at->address, at->id);
    if (!at->connection)
        return;
    kt_connection_state state = kt_connection_advance(at->connection, revents, kt_now_ms());
    if (state == KT_CONNECTION_OPENING)
        return;
    at->connected = state == KT_CONNECTION_READY;
    if (at->connected)
        kt_directory_note_success(directory, &at->address);
    else
        kt_directory_note_failure(directory, kt_connection_failure(at->connection));
    kt_connection_close(at->connection);
    at->connection = NULL;
    at->dial_at = kt_deadline(KNOCK_AGAIN_MS);
}

static kt_status reach(const inquiry *asking, knock *knocks, size_t count, kt_error *err)
{
    kt_directory *directory = asking->directory;
    struct pollfd fds[KNOCKS_AT_ONCE + 1] = {0};
    int64_t start_ms = kt_now_ms();
    kt_status rc = KT_OK;
    for (size_t waiting = count; waiting && rc == KT_OK;) {
        rc = check_open(directory, err);
        waiting = 0;
        for (size_t i = 0; i < count && rc == KT_OK; i++) {
            knock *at = &knocks[i];
            if (!at->connected)
                advance_knock(directory, at, fds[i].revents);
            fds[i] =
                at->connection ? kt_connection_pollfd(at->connection) : (struct pollfd){.fd = -1};
            waiting += !at->connected;
            if (!at->connected)
                rc = kt_watch_judge_broker(&directory->watch, at->id, &at->address, start_ms,
                                           asking->deadline, err);
        }
        fds[count] = (struct pollfd){.fd = directory->interrupt_fd, .events = POLLIN};
        if (waiting && rc == KT_OK)
            poll(fds, count + 1, kt_time_left(asking->deadline, KT_WATCH_INTERVAL_MS));
    }
    for (size_t i = 0; i < count; i++)
        if (knocks[i].connection)
            kt_connection_close(knocks[i].connection);
    return rc;
}

static kt_status reach_leaders(void *context, const kt_topology *topology,
                               const kt_topic_info *topic, int32_t partition, kt_error *err)
{
    knock knocks[KNOCKS_AT_ONCE];
    size_t count = 0;
    kt_status rc = KT_OK;
    for (size_t i = 0; i < topology->broker_count && rc == KT_OK; i++) {
        const kt_broker_info *broker = &topology->brokers[i];
        if (kt_broker_leads(topic, partition, broker->id)) {
            knocks[count] = (knock){.id = broker->id};
            rc = kt_broker_address(broker, &knocks[count++].address, err);
        }
        if (rc == KT_OK && (count == KNOCKS_AT_ONCE || i + 1 == topology->broker_count)) {
            rc = reach(context, knocks, count, err);
            count = 0;
        }
    }
    return rc;
}

static int32_t fetch_min_isr(void *context, const kt_topic_info *info, int32_t leader)
{
    (void)leader;
    const inquiry *asking = context;
    kt_directory *directory = asking->directory;
    pthread_mutex_lock(&directory->lock);
    kt_map_topic *topic = kt_map_find(&directory->map, info->name);
    kt_directory_wish_min_isr(directory, topic);
    while (topic->wants_min_isr && !atomic_load(&directory->interrupted))
        if (!kt_cond_wait_until(&directory->learnt, &directory->lock, asking->deadline))
            break;
    int32_t minimum = topic->min_isr;
    pthread_mutex_unlock(&directory->lock);
    return minimum;
}

kt_status kt_directory_check_leaders(kt_directory *directory, const char *topic, int timeout_ms,
                                     kt_error *err)
{
    inquiry asking = {.directory = directory, .deadline = kt_deadline(timeout_ms)};
    kt_topology topology;
    kt_status rc = describe(directory, topic, timeout_ms, &topology, err);
    if (rc == KT_OK)
        rc = reach_leaders(&asking, &topology, topology.topics, KT_ALL_PARTITIONS, err);
    kt_topology_clear(&topology);
    return rc;
}

kt_status kt_directory_explain_stall(kt_directory *directory, const char *topic, int timeout_ms,
                                     kt_error *err)
{
    if (timeout_ms == 0) {
        kt_failure failure;
        bool known = kt_watch_worst_failure(&directory->watch, &failure);
        return known ? kt_watch_explain(&directory->watch, &failure, 0, err) : KT_OK;
    }
    inquiry asking = {.directory = directory, .deadline = kt_deadline(timeout_ms)};
    kt_examiner examiner = {.check_leaders = reach_leaders,
                            .min_isr = fetch_min_isr,
                            .context = &asking,
                            .needs_isr = directory->settings->producer.acks == -1};
    kt_topology topology;
    kt_status rc = describe(directory, topic, timeout_ms, &topology, err);
    if (rc == KT_OK)
        rc = kt_examine_undelivered(&examiner, &topology, topic, KT_ALL_PARTITIONS, err);
    kt_topology_clear(&topology);
    return rc;
}
