/*
 * The thread that moves a retired memory channel's events to its heir. A put may wait for room, a
 * disk or a broker, which the main thread cannot afford.
 */
#include "agent/parts.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"

enum {
    LOOK_INTERVAL_MS = 10, /* while it is empty, which lasts only until its sources have ended */
    RETRY_MS = 500,
    MOST_COPIED = 10000,
};

/* As one chunk, since each put into a durable channel costs a sync. */
static kt_status put_copy(const kt_running_channel *old, const kt_take *take, kt_error *err)
{
    kt_chunk *chunk = kt_chunk_excerpt(NULL, take->events, take->count);
    if (!chunk)
        return kt_fail_nomem(err);
    kt_slice all = {chunk, 0, take->count};
    kt_status rc = kt_channel_put(old->heir->channel, all, KT_NEVER, old->base.stop, err);
    kt_chunk_done(chunk);
    return rc;
}

/* An heir in memory gets the very chunks, so that they settle no sooner than they would have. */
static kt_status move_batch(const kt_running_channel *old, kt_take *take, kt_error *err)
{
    kt_channel *heir = old->heir->channel;
    kt_slice oldest = old->channel->type->oldest(old->channel);
    size_t most = heir->limits.durable ? MOST_COPIED : oldest.count;
    if (most > (size_t)heir->limits.transaction_capacity)
        most = (size_t)heir->limits.transaction_capacity;
    kt_status rc = kt_channel_take(old->channel, most, take, err);
    if (rc != KT_OK)
        return rc;
    oldest.count = take->count;
    if (take->count == 0)
        (void)kt_bell_wait(old->base.stop, kt_deadline(LOOK_INTERVAL_MS));
    else if (heir->limits.durable)
        rc = put_copy(old, take, err);
    else
        rc = kt_channel_put(heir, oldest, KT_NEVER, old->base.stop, err);
    if (rc == KT_OK)
        kt_channel_commit(old->channel, take);
    else
        kt_channel_rollback(old->channel, take);
    return rc;
}

static void *run(void *argument)
{
    const kt_running_channel *old = argument;
    kt_take take = {0};
    bool failing = false;
    while (!kt_bell_rung(old->base.stop)) {
        kt_error err;
        bool failed = move_batch(old, &take, &err) != KT_OK && !kt_bell_rung(old->base.stop);
        if (failed && !failing)
            kt_log(&old->base.context.logger, KT_LOG_WARNING, "waiting for channel %s: %s",
                   old->heir->base.context.name, err.message);
        if (failed)
            (void)kt_bell_wait(old->base.stop, kt_deadline(RETRY_MS));
        failing = failed;
    }
    kt_take_free(&take);
    return NULL;
}

void kt_hand_over_start(kt_running_channel *old)
{
    if (!old->heir || old->handing_over)
        return;
    old->heir->fed_by_forgetful |= old->fed_by_forgetful;
    old->heir->fed_by_rereading |= old->fed_by_rereading;
    old->handing_over = kt_thread_start(&old->thread, "kt-hand-over", run, old, NULL) == KT_OK;
}

void kt_hand_over_end(kt_running_channel *old)
{
    if (!old->handing_over)
        return;
    kt_bell_ring(old->base.stop);
    pthread_join(old->thread, NULL);
    old->handing_over = false;
}
