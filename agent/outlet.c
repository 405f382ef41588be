/*
 * A chunk goes through the interceptors, and then a piece at a time to the required channels and
 * after them to the optional ones.
 *
 * A channel that gets a whole piece shares the source's chunk. One that gets a few events gets a
 * copy, or those few would keep all of the chunk's memory, which no capacity accounts for. The
 * source's chunk settles only with the copies of required channels; an optional channel's copy is
 * on its own, so that it cannot hold back the source's progress.
 */
#include "agent/outlet.h"

#include "agent/interceptors/chain.h"
#include "agent/router.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/plural.h"
#include "base/throttle.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    FULL_NOTICE_MS = 3000, /* a shorter wait for room is ordinary back pressure */
    WARNING_INTERVAL_MS = 30000,
    FIRST_RETRY_MS = 50,
    LONGEST_RETRY_MS = 2000,
};

typedef struct kt_outlet_lane {
    kt_channel *channel;
    /* As an optional channel. */
    bool refusing; /* it missed the last put, so the next does not wait for it */
    int64_t missed;
    int64_t next_warning_ms;
} lane;

static bool is_selective(const kt_flow_source *planned)
{
    bool selective = planned->header != NULL;
    for (size_t i = 0; i < planned->routes[0].target_count; i++)
        selective |= planned->routes[0].targets[i].optional;
    return selective;
}

kt_status kt_outlet_open(kt_outlet *outlet, const kt_flow_source *planned,
                         const kt_component *source, kt_channel *const *channels,
                         const kt_bell *give_up, kt_error *err)
{
    *outlet = (kt_outlet){.source = source, .give_up = give_up, .header = planned->header};
    outlet->lanes = calloc(planned->channel_count, sizeof *outlet->lanes);
    if (!outlet->lanes || (is_selective(planned) && !(outlet->router = kt_router_new(planned))))
        return kt_fail_nomem(err);
    for (size_t i = 0; i < planned->channel_count; i++)
        outlet->lanes[outlet->lane_count++].channel = channels[planned->channels[i]];
    if (planned->interceptor_count == 0)
        return KT_OK;
    return kt_event_chain_open(planned, source, &outlet->chain, err);
}

/* The channels may have closed. */
void kt_outlet_close(kt_outlet *outlet)
{
    kt_event_chain_close(outlet->chain);
    if (outlet->unrouted > 0)
        kt_log(&outlet->source->logger, KT_LOG_WARNING,
               "the selector had no channel for %" PRId64 " event%s in this run", outlet->unrouted,
               kt_plural(outlet->unrouted));
    int64_t missed = 0;
    for (size_t i = 0; i < outlet->lane_count; i++)
        missed += outlet->lanes[i].missed;
    if (missed > 0)
        kt_log(&outlet->source->logger, KT_LOG_WARNING,
               "optional channels went without %" PRId64 " event%s in this run", missed,
               kt_plural(missed));
    kt_router_free(outlet->router);
    free(outlet->lanes);
    *outlet = (kt_outlet){0};
}

/* Waiting */

/* `*retry_ms` starts at FIRST_RETRY_MS. False if it is time to give up. */
static bool pause_to_retry(const kt_outlet *outlet, int64_t *retry_ms)
{
    int64_t deadline = kt_deadline(*retry_ms);
    *retry_ms = *retry_ms * 2 < LONGEST_RETRY_MS ? *retry_ms * 2 : LONGEST_RETRY_MS;
    return !kt_bell_wait(outlet->give_up, deadline);
}

static inline kt_status put_patiently(kt_outlet *outlet, kt_channel *channel, kt_slice slice,
                                      kt_error *err)
{
    int64_t deadline = kt_deadline(FULL_NOTICE_MS);
    int64_t retry_ms = FIRST_RETRY_MS;
    for (;;) {
        kt_status rc = kt_channel_put(channel, slice, deadline, outlet->give_up, err);
        if (rc == KT_OK || kt_bell_rung(outlet->give_up))
            return rc;
        kt_count(outlet->source->counters, KT_CHANNEL_WRITE_FAIL, 1);
        if (kt_throttle_allows(&outlet->next_warning_ms, WARNING_INTERVAL_MS))
            kt_log(&outlet->source->logger, KT_LOG_WARNING, "waiting for channel %s: %s",
                   channel->context->name, err->message);
        if (rc == KT_ETIMEOUT)
            deadline = KT_NEVER;
        else if (!pause_to_retry(outlet, &retry_ms))
            return rc;
    }
}

/* One chunk's way */

typedef struct {
    kt_outlet *outlet;
    bool patient; /* a send, which waits out any failure, rather than an offer */
    bool sparse;  /* the interceptors have dropped most of the chunk */
    int64_t retry_ms;
    kt_error *err;
} passage;

/* After a failure that is not a channel's. */
static bool tries_again(passage *p)
{
    kt_count(p->outlet->source->counters, KT_GENERIC_PROCESSING_FAIL, 1);
    if (!p->patient)
        return false;
    if (kt_throttle_allows(&p->outlet->next_warning_ms, WARNING_INTERVAL_MS))
        kt_log(&p->outlet->source->logger, KT_LOG_WARNING, "%s; trying again", p->err->message);
    return pause_to_retry(p->outlet, &p->retry_ms);
}

static bool outlasts_lack_of_memory(passage *p)
{
    (void)kt_fail_nomem(p->err);
    return tries_again(p);
}

static kt_status intercept(passage *p, kt_chunk *chunk)
{
    if (!p->outlet->chain)
        return KT_OK;
    size_t received = kt_chunk_count(chunk);
    kt_status rc;
    do
        rc = kt_event_chain_run(p->outlet->chain, chunk, p->err);
    while (rc != KT_OK && tries_again(p));
    p->sparse = kt_chunk_count(chunk) * 2 < received;
    return rc;
}

static kt_status put_required(passage *p, kt_channel *channel, kt_slice slice)
{
    if (p->patient)
        return put_patiently(p->outlet, channel, slice, p->err);
    const kt_component *source = p->outlet->source;
    kt_status rc = kt_channel_put(channel, slice, kt_deadline(channel->limits.keep_alive_ms),
                                  source->stop, p->err);
    if (rc != KT_OK)
        kt_count(source->counters, KT_CHANNEL_WRITE_FAIL, 1);
    return rc;
}

static kt_status give_required(passage *p, size_t position, kt_slice piece)
{
    kt_channel *channel = p->outlet->lanes[position].channel;
    size_t count = piece.count;
    const kt_event *events = p->outlet->router ? kt_router_pick(p->outlet->router, position, &count)
                                               : kt_chunk_events(piece.chunk) + piece.first;
    bool is_most = !p->sparse && (!p->outlet->header || count * 2 >= kt_chunk_count(piece.chunk));
    if (count == piece.count && (is_most || channel->limits.durable))
        return put_required(p, channel, piece);
    kt_chunk *copy;
    while (!(copy = kt_chunk_excerpt(piece.chunk, events, count)))
        if (!outlasts_lack_of_memory(p))
            return KT_ENOMEM;
    kt_status rc = put_required(p, channel, (kt_slice){copy, 0, count});
    kt_chunk_done(copy); /* a failure abandons the source's chunk */
    return rc;
}

static void give_optional(passage *p, size_t position)
{
    kt_outlet *outlet = p->outlet;
    lane *own = &outlet->lanes[position];
    size_t count;
    const kt_event *events = kt_router_pick(outlet->router, position, &count);
    kt_chunk *copy = kt_chunk_excerpt(NULL, events, count);
    int64_t deadline = kt_deadline(own->refusing ? 0 : own->channel->limits.keep_alive_ms);
    const kt_bell *stop = p->patient ? outlet->give_up : outlet->source->stop;
    kt_error err;
    kt_status rc =
        copy ? kt_channel_put(own->channel, (kt_slice){copy, 0, count}, deadline, stop, &err)
             : kt_fail_nomem(&err);
    kt_chunk_done(copy);
    own->refusing = rc != KT_OK;
    if (rc == KT_OK)
        return;
    own->missed += (int64_t)count;
    kt_count(outlet->source->counters, KT_EVENT_OPTIONAL_MISS, (int64_t)count);
    if (kt_throttle_allows(&own->next_warning_ms, WARNING_INTERVAL_MS))
        kt_log(&outlet->source->logger, KT_LOG_WARNING,
               "optional channel %s has gone without %" PRId64 " event%s so far: %s",
               own->channel->context->name, own->missed, kt_plural(own->missed), err.message);
}

static void count_unrouted(kt_outlet *outlet)
{
    size_t count;
    const kt_event *events = kt_router_pick_unrouted(outlet->router, &count);
    if (count == 0)
        return;
    outlet->unrouted += (int64_t)count;
    kt_count(outlet->source->counters, KT_EVENT_UNROUTED, (int64_t)count);
    if (!kt_throttle_allows(&outlet->next_unrouted_warning_ms, WARNING_INTERVAL_MS))
        return;
    const kt_span *value = kt_event_header_value(events, outlet->header);
    kt_log(&outlet->source->logger, KT_LOG_WARNING,
           "dropped %" PRId64 " event%s so far for want of a selector.default, such as one whose "
           "header %s is %s%s%s",
           outlet->unrouted, kt_plural(outlet->unrouted), outlet->header, value ? "'" : "absent",
           value ? kt_show(*value).text : "", value ? "'" : "");
}

/* Only the channel that refuses is tried again, so the others get no duplicates. */
static kt_status give_piece(passage *p, kt_slice piece)
{
    kt_outlet *outlet = p->outlet;
    kt_router *router = outlet->router;
    while (router && !kt_router_sort(router, piece))
        if (!outlasts_lack_of_memory(p))
            return KT_ENOMEM;
    for (size_t i = 0; i < outlet->lane_count; i++) {
        if (router && kt_router_claim(router, i) != KT_CLAIM_REQUIRED)
            continue;
        kt_status rc = give_required(p, i, piece);
        if (rc != KT_OK)
            return rc;
    }
    if (!router)
        return KT_OK;
    for (size_t i = 0; i < outlet->lane_count; i++)
        if (kt_router_claim(router, i) == KT_CLAIM_OPTIONAL)
            give_optional(p, i);
    count_unrouted(outlet);
    return KT_OK;
}

/* As in Flume, what the source received counts as accepted, whatever became of it. */
static kt_status pass(passage *p, kt_chunk *chunk, size_t piece_size)
{
    kt_outlet *outlet = p->outlet;
    kt_counters *counters = outlet->source->counters;
    size_t received = kt_chunk_count(chunk);
    kt_count(counters, KT_EVENT_RECEIVED, (int64_t)received);
    kt_status rc = intercept(p, chunk);
    size_t count = kt_chunk_count(chunk), given = 0;
    if (!p->patient && count > received) /* the peer is not to blame for the size */
        piece_size = kt_outlet_piece_size(outlet, count);
    bool counts_pieces = p->patient && count == received;
    while (rc == KT_OK && given < count) {
        kt_slice piece = {chunk, given, count - given < piece_size ? count - given : piece_size};
        if ((rc = give_piece(p, piece)) != KT_OK)
            break;
        given += piece.count;
        if (counts_pieces)
            kt_count(counters, KT_EVENT_ACCEPTED, (int64_t)piece.count);
    }
    if (rc != KT_OK) {
        outlet->unsent += p->patient ? (int64_t)(count - given) : 0;
        kt_chunk_abandon(chunk);
        return rc;
    }
    if (outlet->chain)
        kt_event_chain_count(outlet->chain);
    if (!counts_pieces)
        kt_count(counters, KT_EVENT_ACCEPTED, (int64_t)received);
    kt_chunk_done(chunk);
    return KT_OK;
}

/* Each put into a durable channel costs a sync, so there the pieces are as large as allowed. */
size_t kt_outlet_piece_size(const kt_outlet *outlet, size_t batch_size)
{
    size_t size = batch_size;
    for (size_t i = 0; i < outlet->lane_count; i++) {
        if (outlet->lanes[i].channel->limits.durable)
            size = SIZE_MAX;
    }
    for (size_t i = 0; i < outlet->lane_count; i++) {
        size_t most = (size_t)outlet->lanes[i].channel->limits.transaction_capacity;
        if (size > most)
            size = most;
    }
    return size > 0 ? size : 1;
}

/* The usual source, with nothing to edit or to choose, pays for neither. */
static bool send_everywhere(kt_outlet *outlet, kt_chunk *chunk, size_t piece_size)
{
    size_t count = kt_chunk_count(chunk);
    kt_count(outlet->source->counters, KT_EVENT_RECEIVED, (int64_t)count);
    for (size_t first = 0; first < count; first += piece_size) {
        size_t left = count - first;
        kt_slice piece = {chunk, first, left < piece_size ? left : piece_size};
        for (size_t i = 0; i < outlet->lane_count; i++) {
            kt_error err;
            if (put_patiently(outlet, outlet->lanes[i].channel, piece, &err) != KT_OK) {
                outlet->unsent += (int64_t)left;
                kt_chunk_abandon(chunk);
                return false;
            }
        }
        kt_count(outlet->source->counters, KT_EVENT_ACCEPTED, (int64_t)piece.count);
    }
    kt_chunk_done(chunk);
    return true;
}

bool kt_outlet_send(kt_outlet *outlet, kt_chunk *chunk, size_t batch_size)
{
    kt_chunk_count_unsettled(chunk, &outlet->unsettled);
    size_t piece_size = kt_outlet_piece_size(outlet, batch_size);
    if (!outlet->chain && !outlet->router)
        return send_everywhere(outlet, chunk, piece_size);
    kt_error err;
    passage p = {.outlet = outlet, .patient = true, .retry_ms = FIRST_RETRY_MS, .err = &err};
    return pass(&p, chunk, piece_size) == KT_OK;
}

kt_status kt_outlet_offer(kt_outlet *outlet, kt_chunk *chunk, kt_error *err)
{
    kt_chunk_count_unsettled(chunk, &outlet->unsettled);
    passage p = {.outlet = outlet, .err = err};
    return pass(&p, chunk, SIZE_MAX);
}
