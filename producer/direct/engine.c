/*
 * The engine that speaks Kafka's protocol itself. Sending threads encode into the accumulator, one
 * I/O thread runs the sender, and the directory answers whatever may block.
 */
#include "producer/engine.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "producer/direct/sender.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

struct kt_engine {
    kt_sender sender; /* the I/O thread's, but for the parts that it borrows */
    pthread_t thread;

    /* Whoever raises one of these then wakes the thread. */
    atomic_int hurrying;
    atomic_bool cramped; /* buffer.memory is full */
    atomic_bool abandoned;
    atomic_bool stopping;

    pthread_mutex_t lock;
    pthread_cond_t progressed;
    uint64_t progress; /* hurried turns that ended a request, or found nothing to do */
};

static void wake(const kt_engine *engine)
{
    eventfd_write(engine->sender.wake_fd, 1);
}

static void announce_progress(kt_engine *engine)
{
    pthread_mutex_lock(&engine->lock);
    engine->progress++;
    pthread_mutex_unlock(&engine->lock);
    pthread_cond_broadcast(&engine->progressed);
}

static void *run_engine(void *arg)
{
    kt_engine *engine = arg;
    kt_sender *sender = &engine->sender;
    bool cramped = false;
    while (!atomic_load(&engine->stopping)) {
        cramped |= atomic_load(&engine->cramped) && atomic_exchange(&engine->cramped, false);
        kt_orders orders = {
            .hurry = cramped || atomic_load(&engine->hurrying) > 0,
            .abandon = atomic_load(&engine->abandoned),
        };
        int64_t next = kt_sender_turn(sender, orders);
        if (orders.hurry && (sender->progressed || TAILQ_EMPTY(&sender->active)))
            announce_progress(engine);
        cramped &= !sender->progressed; /* whoever still finds no room says so again */
        kt_sender_sleep(sender, next);
    }
    return NULL;
}

static void destroy(kt_engine *engine)
{
    kt_sender *sender = &engine->sender;
    kt_sender_free(sender);
    kt_directory_close(sender->directory);
    if (sender->accumulator)
        kt_accumulator_close(sender->accumulator);
    if (sender->dialer)
        kt_dialer_close(sender->dialer);
    if (sender->wake_fd >= 0)
        close(sender->wake_fd);
    pthread_cond_destroy(&engine->progressed);
    pthread_mutex_destroy(&engine->lock);
    free(engine);
}

static kt_status open_parts(kt_sender *sender, kt_error *err)
{
    const kt_settings *settings = sender->settings;
    sender->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (sender->wake_fd < 0)
        return kt_fail_errno(err, errno, "cannot make the producer's eventfd");
    kt_status rc = kt_dialer_open(settings, &sender->dialer, err);
    if (rc == KT_OK)
        rc = kt_accumulator_open(settings, sender->wake_fd, &sender->accumulator, err);
    if (rc == KT_OK)
        rc = kt_directory_open(settings, sender->dialer, sender->wake_fd, &sender->directory, err);
    if (rc == KT_OK && !kt_sender_init(sender))
        rc = kt_fail_nomem(err);
    return rc;
}

static kt_status open_engine(const kt_settings *settings, kt_engine_host host, kt_engine **out,
                             kt_error *err)
{
    *out = NULL;
    kt_engine *engine = calloc(1, sizeof *engine);
    if (!engine)
        return kt_fail_nomem(err);
    engine->sender.settings = settings;
    engine->sender.host = host;
    pthread_mutex_init(&engine->lock, NULL);
    kt_cond_init(&engine->progressed);

    kt_status rc = open_parts(&engine->sender, err);
    if (rc == KT_OK)
        rc = kt_thread_start(&engine->thread, "kt-sender", run_engine, engine, err);
    if (rc == KT_OK)
        *out = engine;
    else
        destroy(engine);
    return rc;
}

static void close_engine(kt_engine *engine)
{
    atomic_store(&engine->stopping, true);
    wake(engine);
    pthread_join(engine->thread, NULL);
    destroy(engine);
}

static kt_status describe(kt_engine *engine, const kt_route *route, bool first_time, int timeout_ms,
                          kt_topology *out, kt_error *err)
{
    (void)first_time; /* a batch that proves too large for the topic is split */
    return kt_directory_describe(engine->sender.directory, route, timeout_ms, out, err);
}

static kt_status connect_cluster(kt_engine *engine, kt_error *err)
{
    return kt_directory_connect(engine->sender.directory, err);
}

static kt_status explain_stall(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err)
{
    return kt_directory_explain_stall(engine->sender.directory, topic, timeout_ms, err);
}

static kt_status check_leaders(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err)
{
    return kt_directory_check_leaders(engine->sender.directory, topic, timeout_ms, err);
}

static size_t submit(kt_engine *engine, const kt_route *route, const kt_parcel *parcels,
                     size_t count, bool borrow)
{
    (void)borrow; /* encoding is the one copy */
    return kt_accumulator_append(engine->sender.accumulator, route, parcels, count);
}

/* It returns as soon as there may be new reports: only the caller knows which it waits for. */
static void hurry(kt_engine *engine, int timeout_ms)
{
    int64_t deadline = kt_deadline(timeout_ms);
    pthread_mutex_lock(&engine->lock);
    uint64_t seen = engine->progress;
    atomic_fetch_add(&engine->hurrying, 1);
    wake(engine);
    while (engine->progress == seen &&
           kt_cond_wait_until(&engine->progressed, &engine->lock, deadline))
        continue;
    atomic_fetch_sub(&engine->hurrying, 1);
    pthread_mutex_unlock(&engine->lock);
}

static void make_room(kt_engine *engine)
{
    if (!atomic_load(&engine->cramped) && !atomic_exchange(&engine->cramped, true))
        wake(engine);
}

static void abandon(kt_engine *engine)
{
    atomic_store(&engine->abandoned, true);
    wake(engine);
}

static void interrupt(kt_engine *engine)
{
    kt_directory_interrupt(engine->sender.directory);
}

const kt_engine_type kt_engine_direct = {
    .record_overhead = KT_DIRECT_RECORD_OVERHEAD,
    .header_overhead = KT_DIRECT_HEADER_OVERHEAD,
    .open = open_engine,
    .describe = describe,
    .connect = connect_cluster,
    .explain_stall = explain_stall,
    .check_leaders = check_leaders,
    .submit = submit,
    .hurry = hurry,
    .make_room = make_room,
    .abandon = abandon,
    .interrupt = interrupt,
    .close = close_engine,
};
