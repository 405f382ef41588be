#include "agent/outlet.h"

#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>

enum {
    FULL_NOTICE_MS = 3000, /* a shorter wait for room is ordinary back pressure */
    WARNING_INTERVAL_MS = 30000,
    FIRST_RETRY_MS = 50,
    LONGEST_RETRY_MS = 2000,
};

kt_status kt_outlet_open(kt_outlet *outlet, const kt_flow_source *planned,
                         const kt_component *source, kt_channel *const *channels,
                         const kt_bell *give_up, kt_error *err)
{
    *outlet = (kt_outlet){.source = source, .give_up = give_up};
    outlet->channels = (kt_channel **)calloc(planned->channel_count, sizeof(kt_channel *));
    if (!outlet->channels)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < planned->channel_count; i++)
        outlet->channels[outlet->channel_count++] = channels[planned->channels[i]];
    return KT_OK;
}

void kt_outlet_close(kt_outlet *outlet)
{
    free((void *)outlet->channels);
    *outlet = (kt_outlet){0};
}

static void warn_waiting(kt_outlet *outlet, const kt_channel *channel, const char *reason)
{
    kt_count(outlet->source->counters, KT_CHANNEL_WRITE_FAIL, 1);
    int64_t now = kt_now_ms();
    if (now < outlet->next_warning_ms)
        return;
    outlet->next_warning_ms = now + WARNING_INTERVAL_MS;
    kt_log(&outlet->source->logger, KT_LOG_WARNING, "waiting for channel %s: %s",
           channel->context->name, reason);
}

static bool put_patiently(kt_outlet *outlet, kt_channel *channel, kt_slice slice)
{
    int64_t deadline = kt_deadline(FULL_NOTICE_MS);
    int64_t retry_ms = FIRST_RETRY_MS;
    for (;;) {
        kt_error err;
        kt_status rc = kt_channel_put(channel, slice, deadline, outlet->give_up, &err);
        if (rc == KT_OK)
            return true;
        if (kt_bell_rung(outlet->give_up))
            return false;
        warn_waiting(outlet, channel, err.message);
        if (rc == KT_ETIMEOUT) {
            deadline = KT_NEVER;
            continue;
        }
        if (kt_bell_wait(outlet->give_up, kt_deadline(retry_ms)))
            return false;
        retry_ms = retry_ms * 2 < LONGEST_RETRY_MS ? retry_ms * 2 : LONGEST_RETRY_MS;
    }
}

/* Only the channel that refuses is tried again, so the others get no duplicates. */
static bool put_everywhere(kt_outlet *outlet, kt_slice slice)
{
    for (size_t i = 0; i < outlet->channel_count; i++) {
        if (!put_patiently(outlet, outlet->channels[i], slice))
            return false;
    }
    kt_count(outlet->source->counters, KT_EVENT_ACCEPTED, (int64_t)slice.count);
    return true;
}

/* Each put into a durable channel costs a sync, so there the pieces are as large as allowed. */
size_t kt_outlet_piece_size(const kt_outlet *outlet, size_t batch_size)
{
    size_t size = batch_size;
    for (size_t i = 0; i < outlet->channel_count; i++) {
        if (outlet->channels[i]->limits.durable)
            size = SIZE_MAX;
    }
    for (size_t i = 0; i < outlet->channel_count; i++) {
        size_t most = (size_t)outlet->channels[i]->limits.transaction_capacity;
        if (size > most)
            size = most;
    }
    return size > 0 ? size : 1;
}

bool kt_outlet_send(kt_outlet *outlet, kt_chunk *chunk, size_t batch_size)
{
    size_t count = kt_chunk_count(chunk);
    size_t piece = kt_outlet_piece_size(outlet, batch_size);
    kt_count(outlet->source->counters, KT_EVENT_RECEIVED, (int64_t)count);
    for (size_t first = 0; first < count; first += piece) {
        size_t left = count - first;
        if (!put_everywhere(outlet, (kt_slice){chunk, first, left < piece ? left : piece})) {
            outlet->unsent += (int64_t)left;
            kt_chunk_abandon(chunk);
            return false;
        }
    }
    kt_chunk_done(chunk);
    return true;
}

kt_status kt_outlet_offer(kt_outlet *outlet, kt_chunk *chunk, kt_error *err)
{
    kt_counters *counters = outlet->source->counters;
    kt_slice whole = {chunk, 0, kt_chunk_count(chunk)};
    kt_count(counters, KT_EVENT_RECEIVED, (int64_t)whole.count);
    for (size_t i = 0; whole.count > 0 && i < outlet->channel_count; i++) {
        kt_channel *channel = outlet->channels[i];
        int64_t deadline = kt_deadline(channel->limits.keep_alive_ms);
        kt_status rc = kt_channel_put(channel, whole, deadline, outlet->source->stop, err);
        if (rc != KT_OK) {
            kt_count(counters, KT_CHANNEL_WRITE_FAIL, 1);
            kt_chunk_abandon(chunk);
            return rc;
        }
    }
    kt_count(counters, KT_EVENT_ACCEPTED, (int64_t)whole.count);
    kt_chunk_done(chunk);
    return KT_OK;
}
