/*
 * The engine on librdkafka. Senders only append to the staging queue; one thread hands records to
 * librdkafka and takes its reports. So librdkafka's records are allocated and freed on one thread,
 * which is much cheaper, and replacing its handle races with no send.
 *
 * librdkafka calls wake() with its own lock held, so it is never called with ours held.
 */
#include "producer/engine.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cluster/diagnose.h"
#include "producer/rdkafka/batch_limit.h"
#include "producer/rdkafka/session.h"

#include <stdlib.h>

/* The part of linger.ms that is spent in staging, so that records go over in runs. */
enum {
    GATHER_MS = 1
};

struct kt_engine {
    const kt_settings *settings;
    pthread_t thread;
    bool gathers;

    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t work;
    pthread_cond_t handed_over;
    kt_session *session;        /* only the engine's thread changes it */
    kt_session_options options; /* for the next session */
    kt_staging staging;
    uint64_t blocks_handed;
    int64_t gather_until;
    bool events_waiting;
    bool abandoned;
    bool stopping;
};

/* What the thread found to do when it last held the lock. */
typedef struct {
    kt_staging_block *blocks;
    kt_session_options options;
    bool abandoned;
} turn;

static void wake(rd_kafka_t *handle, void *context)
{
    (void)handle;
    kt_engine *engine = context;
    pthread_mutex_lock(&engine->lock);
    engine->events_waiting = true;
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_signal(&engine->work);
}

static kt_session *hold_session(kt_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    kt_session *session = engine->session;
    session->references++;
    pthread_mutex_unlock(&engine->lock);
    return session;
}

static void release_session(kt_engine *engine, kt_session *session)
{
    pthread_mutex_lock(&engine->lock);
    bool last = --session->references == 0;
    pthread_mutex_unlock(&engine->lock);
    if (last)
        kt_session_close(session);
}

/* The old session, which must be empty, stays if no new one can be had. */
static kt_status renew_session(kt_engine *engine, const kt_session_options *options, kt_error *err)
{
    kt_session *fresh;
    kt_status rc = kt_session_open(engine->settings, options, &fresh, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "cannot restart the producer");
    pthread_mutex_lock(&engine->lock);
    kt_session *old = engine->session;
    engine->session = fresh;
    pthread_mutex_unlock(&engine->lock);
    release_session(engine, old);
    return KT_OK;
}

static bool needs_smaller_batches(const kt_engine *engine, const kt_session_options *options)
{
    return options->batch_size < engine->session->options.batch_size;
}

/* When the staged records should go over; KT_NEVER while they cannot. */
static int64_t handoff_due(const kt_engine *engine)
{
    if (!engine->staging.head)
        return KT_NEVER;
    if (engine->abandoned)
        return 0;
    /* To keep order, the old session must finish before a new one starts. */
    if (needs_smaller_batches(engine, &engine->options) && engine->session->unreported)
        return KT_NEVER;
    return engine->staging.head->next ? 0 : engine->gather_until;
}

/* Returns the last turn's blocks and waits for more work. False when it is time to stop. */
static bool next_turn(kt_engine *engine, turn *next)
{
    pthread_mutex_lock(&engine->lock);
    if (next->blocks) {
        engine->blocks_handed += kt_staging_recycle(&engine->staging, next->blocks);
        pthread_cond_broadcast(&engine->handed_over);
    }
    while (!engine->stopping && !engine->events_waiting && handoff_due(engine) > kt_now_ms())
        kt_cond_wait_until(&engine->work, &engine->lock, handoff_due(engine));
    engine->events_waiting = false;
    next->blocks = handoff_due(engine) <= kt_now_ms() ? kt_staging_take(&engine->staging) : NULL;
    next->options = engine->options;
    next->abandoned = engine->abandoned;
    bool running = !engine->stopping;
    pthread_mutex_unlock(&engine->lock);
    return running;
}

static void abandon_records(kt_session *session, kt_staging_block *blocks)
{
    static const kt_error closed = {KT_ECLOSED,
                                    "the producer was closed before the record was sent"};
    session->abandoned = true;
    kt_session_purge(session);
    kt_session_fail_all(session, blocks, &closed);
}

static void take_turn(kt_engine *engine, const turn *now)
{
    bool broken = kt_session_broken(engine->session);
    if (broken)
        kt_session_purge(engine->session);
    if (!now->blocks)
        return;
    kt_error err;
    if ((broken || needs_smaller_batches(engine, &now->options)) &&
        renew_session(engine, &now->options, &err) != KT_OK)
        kt_session_fail_all(engine->session, now->blocks, &err);
    else
        kt_session_hand_over(engine->session, now->blocks);
}

static void *run_engine(void *arg)
{
    kt_engine *engine = arg;
    turn now = {0};
    while (next_turn(engine, &now)) {
        if (now.abandoned)
            abandon_records(engine->session, now.blocks);
        else
            take_turn(engine, &now);
        kt_session_report(engine->session, 0);
    }
    return NULL;
}

static void destroy(kt_engine *engine)
{
    if (engine->session)
        kt_session_close(engine->session);
    kt_staging_free(&engine->staging);
    pthread_cond_destroy(&engine->handed_over);
    pthread_cond_destroy(&engine->work);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

static kt_status open_engine(const kt_settings *settings, kt_engine_host host, kt_engine **out,
                             kt_error *err)
{
    *out = NULL;
    kt_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return kt_fail_nomem(err);
    engine->settings = settings;
    engine->gathers = settings->producer.linger_ms > GATHER_MS;
    engine->options = (kt_session_options){
        .linger_ms = settings->producer.linger_ms - (engine->gathers ? GATHER_MS : 0),
        .batch_size = settings->producer.batch_size,
        .host = host,
        .wake = wake,
        .wake_context = engine,
    };
    pthread_mutex_init(&engine->lock, NULL);
    kt_cond_init(&engine->work);
    kt_cond_init(&engine->handed_over);

    kt_status rc = kt_session_open(settings, &engine->options, &engine->session, err);
    if (rc == KT_OK)
        rc = kt_thread_start(&engine->thread, "kt-reports", run_engine, engine, err);
    if (rc == KT_OK)
        *out = engine;
    else
        destroy(engine);
    return rc;
}

static void close_engine(kt_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->stopping = true;
    pthread_cond_signal(&engine->work);
    pthread_mutex_unlock(&engine->lock);
    pthread_join(engine->thread, NULL);
    destroy(engine);
}

static kt_status describe(kt_engine *engine, const kt_route *route, bool first_time, int timeout_ms,
                          kt_topology *out, kt_error *err)
{
    kt_session *session = hold_session(engine);
    kt_status rc = kt_client_metadata(session->client, route->name, timeout_ms, out, err);
    if (rc == KT_OK && first_time) {
        int64_t limit = kt_batch_limit(session->client, engine->settings, out, route->name);
        pthread_mutex_lock(&engine->lock);
        if (limit < engine->options.batch_size)
            engine->options.batch_size = limit;
        pthread_mutex_unlock(&engine->lock);
    }
    release_session(engine, session);
    return rc;
}

static kt_status connect_cluster(kt_engine *engine, kt_error *err)
{
    kt_session *session = hold_session(engine);
    kt_status rc = kt_client_connect(session->client, err);
    release_session(engine, session);
    return rc;
}

static kt_status explain_stall(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err)
{
    kt_session *session = hold_session(engine);
    kt_status rc =
        kt_client_explain_undelivered(session->client, topic, KT_ALL_PARTITIONS, timeout_ms, err);
    release_session(engine, session);
    return rc;
}

static kt_status check_leaders(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err)
{
    int64_t deadline = kt_deadline(timeout_ms);
    kt_session *session = hold_session(engine);
    kt_topology topology;
    kt_status rc = kt_client_metadata(session->client, topic, timeout_ms, &topology, err);
    if (rc == KT_OK)
        rc = kt_client_check_leaders(session->client, &topology, topic, KT_ALL_PARTITIONS,
                                     kt_time_left(deadline, timeout_ms), err);
    kt_topology_clear(&topology);
    release_session(engine, session);
    return rc;
}

static size_t submit(kt_engine *engine, const kt_route *route, const kt_parcel *parcels,
                     size_t count, bool borrow)
{
    kt_staging *staging = &engine->staging;
    pthread_mutex_lock(&engine->lock);
    if (!staging->head && engine->gathers)
        engine->gather_until = kt_deadline(GATHER_MS);
    uint64_t begun_before = staging->blocks_begun;
    size_t taken = 0;
    while (taken < count && kt_staging_add(staging, route, &parcels[taken], borrow))
        taken++;
    bool news = staging->blocks_begun != begun_before;
    pthread_mutex_unlock(&engine->lock);
    if (news)
        pthread_cond_signal(&engine->work);
    return taken;
}

static void hurry(kt_engine *engine, int timeout_ms)
{
    int64_t deadline = kt_deadline(timeout_ms);
    pthread_mutex_lock(&engine->lock);
    uint64_t awaited = engine->staging.blocks_begun;
    engine->gather_until = 0;
    pthread_cond_signal(&engine->work);
    while (engine->blocks_handed < awaited &&
           kt_cond_wait_until(&engine->handed_over, &engine->lock, deadline))
        continue;
    pthread_mutex_unlock(&engine->lock);

    /* librdkafka ignores linger.ms only while some thread waits in its flush. */
    kt_session *session = hold_session(engine);
    rd_kafka_flush(kt_client_handle(session->client), kt_time_left(deadline, timeout_ms));
    release_session(engine, session);
}

static void abandon(kt_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->abandoned = engine->events_waiting = true;
    pthread_cond_signal(&engine->work);
    pthread_mutex_unlock(&engine->lock);
}

const kt_engine_type kt_engine_rdkafka = {
    .record_overhead = 256, /* librdkafka's message struct, and a slot */
    .header_overhead = 128,
    .open = open_engine,
    .describe = describe,
    .connect = connect_cluster,
    .explain_stall = explain_stall,
    .check_leaders = check_leaders,
    .submit = submit,
    .hurry = hurry,
    .abandon = abandon,
    .close = close_engine,
};
