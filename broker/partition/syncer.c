#include "broker/partition/syncer.h"

#include "base/error.h"
#include "base/throttle.h"
#include "broker/partition/fence.h"
#include "broker/settings.h"

#include <event2/event.h>
#include <stdlib.h>

#define MAX_RUNNING 32 /* each pins descriptors */
#define COMPLAINT_INTERVAL_MS 10000

TAILQ_HEAD(waiter_list, kt_sync_waiter);

struct kt_sync_queue {
    kt_job job;
    kt_syncer *syncer;
    kt_seglog *log; /* NULL once closed */
    const char *name;
    kt_sync *running;
    kt_fence fence;
    struct waiter_list waiters;
    kt_sync_waiter place, end; /* in `waiters` only during notify */
    bool is_ready;
    TAILQ_ENTRY(kt_sync_queue) ready_link;
    int64_t quiet_until_ms;
};

struct kt_syncer {
    kt_job sweep_job;
    kt_sweep *sweep;
    kt_broker *broker;
    kt_storage *storage;
    struct event *kick; /* defers syncs to the end of the loop's turn, so its requests share them */
    TAILQ_HEAD(, kt_sync_queue) ready;
    size_t running;
};

static void run_sweep(kt_job *job)
{
    kt_sweep_run(((kt_syncer *)job)->sweep);
}

static void finish_sweep(kt_job *job)
{
    kt_syncer *syncer = (kt_syncer *)job;
    kt_sweep_finish(syncer->sweep);
    syncer->sweep = NULL;
}

void kt_syncer_sweep(kt_syncer *syncer)
{
    if (syncer->sweep)
        return;
    syncer->sweep = kt_sweep_begin(syncer->storage);
    if (syncer->sweep)
        kt_workers_submit(syncer->broker->workers, &syncer->sweep_job);
}

static bool is_durable(const kt_seglog *log, const kt_sync_waiter *waiter)
{
    return kt_seglog_durable_offset(log) >= waiter->end_offset &&
           kt_seglog_durable_start_offset(log) >= waiter->start_offset;
}

static void schedule(kt_sync_queue *queue)
{
    if (queue->is_ready || queue->running || TAILQ_EMPTY(&queue->waiters))
        return;
    queue->is_ready = true;
    TAILQ_INSERT_TAIL(&queue->syncer->ready, queue, ready_link);
    event_active(queue->syncer->kick, 0, 0);
}

/* After a failure everyone is told; after a success, those whom it covered. */
static void notify(kt_sync_queue *queue, kt_status status)
{
    /* A callback may add and cancel waiters, so a marker keeps our place. */
    kt_sync_waiter *place = &queue->place, *end = &queue->end;
    TAILQ_INSERT_HEAD(&queue->waiters, place, link);
    TAILQ_INSERT_TAIL(&queue->waiters, end, link);
    for (kt_sync_waiter *waiter; (waiter = TAILQ_NEXT(place, link)) != end;) {
        TAILQ_REMOVE(&queue->waiters, waiter, link);
        if (status == KT_OK && !is_durable(queue->log, waiter)) {
            TAILQ_INSERT_BEFORE(place, waiter, link);
            continue;
        }
        waiter->queue = NULL;
        waiter->done(waiter, status);
    }
    TAILQ_REMOVE(&queue->waiters, place, link);
    TAILQ_REMOVE(&queue->waiters, end, link);
}

static void conclude(kt_sync_queue *queue, kt_status status, const kt_error *err)
{
    if (status != KT_OK && kt_throttle_allows(&queue->quiet_until_ms, COMPLAINT_INTERVAL_MS))
        kt_log(queue->syncer->broker->logger, KT_LOG_ERROR,
               "%s: %s; the writes that waited for this sync are refused", queue->name,
               err->message);
    notify(queue, status);
    schedule(queue);
}

static void start(kt_sync_queue *queue)
{
    kt_error err;
    kt_status status = kt_sync_begin(queue->log, &queue->running, &err);
    if (status != KT_OK || !queue->running) {
        queue->running = NULL;
        conclude(queue, status, &err);
        return;
    }
    queue->syncer->running++;
    kt_workers_submit(queue->syncer->broker->syncers, &queue->job);
}

static void start_ready(kt_syncer *syncer)
{
    while (syncer->running < MAX_RUNNING && !TAILQ_EMPTY(&syncer->ready)) {
        kt_sync_queue *queue = TAILQ_FIRST(&syncer->ready);
        TAILQ_REMOVE(&syncer->ready, queue, ready_link);
        queue->is_ready = false;
        if (!TAILQ_EMPTY(&queue->waiters))
            start(queue);
    }
}

static void on_kick(evutil_socket_t fd, short what, void *syncer)
{
    (void)fd, (void)what;
    start_ready(syncer);
}

static void run_sync(kt_job *job)
{
    kt_sync_queue *queue = (kt_sync_queue *)job;
    if (kt_fence_enter(&queue->fence)) {
        kt_sync_run(queue->running);
        kt_fence_leave(&queue->fence);
    }
}

static void finish_sync(kt_job *job)
{
    kt_sync_queue *queue = (kt_sync_queue *)job;
    kt_syncer *syncer = queue->syncer;
    kt_error err;
    kt_status status = kt_sync_finish(queue->running, &err);
    queue->running = NULL;
    syncer->running--;
    if (queue->log)
        conclude(queue, status, &err);
    else
        free(queue);
    if (!TAILQ_EMPTY(&syncer->ready))
        event_active(syncer->kick, 0, 0);
    kt_syncer_sweep(syncer);
}

kt_status kt_syncer_open(kt_broker *broker, kt_storage *storage, kt_syncer **out, kt_error *err)
{
    kt_syncer *syncer = calloc(1, sizeof *syncer);
    struct event *kick = syncer ? event_new(broker->loop, -1, 0, on_kick, syncer) : NULL;
    if (!kick) {
        free(syncer);
        return kt_fail_nomem(err);
    }
    syncer->sweep_job = (kt_job){.run = run_sweep, .finish = finish_sweep};
    syncer->broker = broker;
    syncer->storage = storage;
    syncer->kick = kick;
    TAILQ_INIT(&syncer->ready);
    *out = syncer;
    return KT_OK;
}

void kt_syncer_drain(kt_syncer *syncer)
{
    do {
        start_ready(syncer);
        kt_workers_drain(syncer->broker->syncers);
    } while (!TAILQ_EMPTY(&syncer->ready));
}

void kt_syncer_close(kt_syncer *syncer)
{
    if (!syncer)
        return;
    kt_workers_drain(syncer->broker->syncers);
    kt_workers_drain(syncer->broker->workers);
    event_free(syncer->kick);
    free(syncer);
}

kt_sync_queue *kt_sync_queue_open(kt_syncer *syncer, kt_seglog *log, const char *name)
{
    kt_sync_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (kt_sync_queue){.job = {.run = run_sync, .finish = finish_sync},
                             .syncer = syncer,
                             .log = log,
                             .name = name,
                             .fence = KT_FENCE_OPEN};
    TAILQ_INIT(&queue->waiters);
    return queue;
}

void kt_sync_queue_close(kt_sync_queue *queue)
{
    if (!queue)
        return;
    kt_fence_shut(&queue->fence);
    while (!TAILQ_EMPTY(&queue->waiters))
        notify(queue, KT_ENOTFOUND);
    if (queue->is_ready)
        TAILQ_REMOVE(&queue->syncer->ready, queue, ready_link);
    queue->log = NULL;
    if (!queue->running)
        free(queue);
}

static bool enqueue(kt_sync_queue *queue, int64_t start_offset, int64_t end_offset,
                    kt_sync_waiter *waiter)
{
    waiter->start_offset = start_offset;
    waiter->end_offset = end_offset;
    if (is_durable(queue->log, waiter))
        return false;
    waiter->queue = queue;
    TAILQ_INSERT_TAIL(&queue->waiters, waiter, link);
    schedule(queue);
    return true;
}

bool kt_sync_wait(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter)
{
    return queue->syncer->broker->settings->sync != KT_SYNC_NEVER &&
           enqueue(queue, 0, end_offset, waiter);
}

bool kt_sync_force(kt_sync_queue *queue, int64_t end_offset, kt_sync_waiter *waiter)
{
    return enqueue(queue, kt_seglog_start_offset(queue->log), end_offset, waiter);
}

void kt_sync_cancel(kt_sync_waiter *waiter)
{
    if (waiter->queue)
        TAILQ_REMOVE(&waiter->queue->waiters, waiter, link);
    waiter->queue = NULL;
}
