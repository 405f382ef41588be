/*
 * Changing from one flow to the next. Parts that are the same in both run on. Of the others:
 *
 * 1. The sources retire, and the channels whose events would be stranded get time to empty.
 * 2. The sinks finish the batches that they are in, and close. So do the durable channels.
 * 3. The new parts open. No event has taken a new path yet, and the memory channels are as they
 *    were, so after a failure up to here the old flow only has to reopen what was closed.
 * 4. The new flow takes the old one's place, and the old memory channels retire.
 */
#include "agent/parts.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/plural.h"

#include <inttypes.h>
#include <poll.h>

enum {
    GRACE_MS = 2000, /* for a part to finish what it is doing */
    HAND_OVER_GRACE_MS = 200,
    LOOK_INTERVAL_MS = 2,
    TEND_INTERVAL_MS = 20,
    REOPEN_INTERVAL_MS = 1000,
};

static bool has_source(const kt_layout *layout, const kt_running_source *source)
{
    for (size_t i = 0; i < layout->flow->source_count; i++) {
        if (layout->sources[i] == source)
            return true;
    }
    return false;
}

static bool has_channel(const kt_layout *layout, const kt_running_channel *channel)
{
    for (size_t i = 0; i < layout->flow->channel_count; i++) {
        if (layout->channels[i] == channel)
            return true;
    }
    return false;
}

static bool has_group(const kt_layout *layout, const kt_running_group *group)
{
    for (size_t i = 0; i < layout->flow->group_count; i++) {
        if (layout->groups[i] == group)
            return true;
    }
    return false;
}

/* The agent's channel of that number, if `next` goes without it. */
static kt_running_channel *leaving_channel(const kt_agent *agent, const kt_layout *next,
                                           size_t index)
{
    kt_running_channel *channel = agent->layout->channels[index];
    return channel && !has_channel(next, channel) ? channel : NULL;
}

static bool is_leaving_group(const kt_agent *agent, const kt_layout *next, size_t index)
{
    return agent->layout->groups[index] && !has_group(next, agent->layout->groups[index]);
}

static void pause_briefly(void)
{
    (void)poll(NULL, 0, LOOK_INTERVAL_MS);
}

/* Step 1 */

static void retire_sources(kt_agent *agent, const kt_layout *next)
{
    const kt_layout *now = agent->layout;
    for (size_t i = 0; i < now->flow->source_count; i++) {
        if (now->sources[i] && !has_source(next, now->sources[i]))
            kt_agent_retire_source(agent, kt_layout_remove_source(agent, i));
    }
}

/* Only closing a Kafka channel cuts short a put that waits for its brokers. */
static bool ends_as_channels_close(const kt_running_source *source, const kt_layout *next)
{
    for (size_t i = 0; i < source->planned->channel_count; i++) {
        const kt_running_channel *channel = source->channels[i];
        if (channel->channel->type->start_fetching && has_channel(next, channel))
            return false;
    }
    return kt_bell_rung(source->give_up);
}

static bool is_still_fed(const kt_agent *agent, const kt_layout *next,
                         const kt_running_channel *old)
{
    for (const kt_running_source *source = agent->retired_sources; source; source = source->next) {
        if (kt_part_feeds(source, old) &&
            !(old->channel->limits.durable && ends_as_channels_close(source, next)))
            return true;
    }
    return kt_agent_is_heir(agent, old);
}

/* Fails if the channel cannot leave yet without a loss. */
static kt_status check_leave(const kt_agent *agent, const kt_layout *next, size_t index,
                             kt_error *err)
{
    const kt_running_channel *old = agent->layout->channels[index];
    bool durable = old->channel->limits.durable;
    if (!durable && kt_flow_heir(agent->layout->flow, index, next->flow) != SIZE_MAX)
        return KT_OK;
    if (is_still_fed(agent, next, old))
        return kt_fail(err, KT_ESTATE,
                       "channel %s cannot close while events wait to get into it; first "
                       "mend what holds it up, in an edit of its own",
                       old->base.context.name);
    int64_t left = durable ? 0 : kt_channel_size(old->channel);
    if (left > 0)
        return kt_fail(err, KT_ESTATE,
                       "channel %s would be removed with %" PRId64 " undelivered event%s; first "
                       "give it a sink that works, or a null sink to discard them",
                       old->base.context.name, left, kt_plural(left));
    return KT_OK;
}

static bool strands_stored_events(const kt_running_channel *old, const kt_layout *next)
{
    return kt_channel_size(old->channel) > 0 && kt_flow_abandons(next->flow, old->planned);
}

/* A source that can read its events again need not hold up a full channel that has to close. */
static void release_rereaders(const kt_agent *agent, const kt_layout *next)
{
    for (kt_running_source *source = agent->retired_sources; source; source = source->next) {
        if (source->planned->type->recovery != KT_SOURCE_REREADS)
            continue;
        for (size_t i = 0; !source->ended && i < source->planned->channel_count; i++) {
            const kt_running_channel *channel = source->channels[i];
            if (channel->channel->limits.durable && !has_channel(next, channel))
                kt_bell_ring(source->give_up);
        }
    }
}

static kt_status await_leave(kt_agent *agent, const kt_layout *next, int64_t drain_ms,
                             kt_error *err)
{
    int64_t grace = kt_deadline(GRACE_MS);
    int64_t deadline = kt_deadline(drain_ms > 2 * GRACE_MS ? drain_ms : 2 * GRACE_MS);
    for (;; pause_briefly()) {
        (void)kt_agent_tend_retired(agent);
        int64_t now = kt_now_ms();
        if (now >= grace)
            release_rereaders(agent, next);
        bool waits = agent->retired_sources && now < grace;
        kt_status rc = KT_OK;
        for (size_t i = 0; rc == KT_OK && i < agent->layout->flow->channel_count; i++) {
            const kt_running_channel *old = leaving_channel(agent, next, i);
            if (!old)
                continue;
            rc = check_leave(agent, next, i, err);
            waits |= rc != KT_OK || strands_stored_events(old, next);
        }
        if (!waits || now >= deadline)
            return rc;
    }
}

/* Step 2 */

/* Returns whether a take is still open on one of the channels that the leaving sinks use. */
static bool withhold_events(const kt_agent *agent, const kt_layout *next, bool withhold)
{
    const kt_layout *now = agent->layout;
    bool busy = false;
    for (size_t i = 0; i < now->flow->sink_count; i++) {
        if (is_leaving_group(agent, next, now->top_group[i]))
            busy |= kt_channel_withhold(now->channels[now->flow->sinks[i].channel]->channel,
                                        withhold) > 0;
    }
    return busy;
}

/* A batch that is cut off may have arrived all the same, and would be sent twice. */
static void close_groups(kt_agent *agent, const kt_layout *next)
{
    const kt_layout *now = agent->layout;
    int64_t grace = kt_deadline(GRACE_MS);
    while (withhold_events(agent, next, true) && kt_now_ms() < grace)
        pause_briefly();
    for (size_t i = 0; i < now->flow->group_count; i++) {
        if (is_leaving_group(agent, next, i))
            kt_bell_ring(now->groups[i]->stop);
    }
    for (size_t i = 0; i < now->flow->group_count; i++) {
        if (is_leaving_group(agent, next, i))
            kt_part_close_group(kt_layout_remove_group(agent, i));
    }
    for (size_t i = 0; i < now->flow->channel_count; i++) {
        if (now->channels[i])
            (void)kt_channel_withhold(now->channels[i]->channel, false);
    }
}

static void close_durable_channels(kt_agent *agent, const kt_layout *next)
{
    for (size_t i = 0; i < agent->layout->flow->channel_count; i++) {
        const kt_running_channel *old = leaving_channel(agent, next, i);
        if (old && old->channel->limits.durable)
            kt_bell_ring(old->base.stop); /* all first, as a source may be waiting in any of them */
    }
    for (size_t i = 0; i < agent->layout->flow->channel_count; i++) {
        const kt_running_channel *old = leaving_channel(agent, next, i);
        if (!old || !old->channel->limits.durable)
            continue;
        for (kt_running_source *feeder; (feeder = kt_agent_retired_feeder(agent, old));)
            kt_part_join_source(feeder);
        if (strands_stored_events(old, next))
            kt_log(&old->base.context.logger, KT_LOG_WARNING,
                   "closing with %" PRId64 " undelivered events, which stay stored until a "
                   "channel with its old settings runs again",
                   kt_channel_size(old->channel));
        kt_part_close_channel(kt_layout_remove_channel(agent, i));
    }
}

/* Step 3 */

static void close_new_parts(const kt_layout *now, const kt_layout *next)
{
    for (size_t i = 0; i < next->flow->group_count; i++) {
        if (!has_group(now, next->groups[i]))
            kt_part_close_group(next->groups[i]);
    }
    for (size_t i = 0; i < next->flow->source_count; i++) {
        if (!has_source(now, next->sources[i]))
            kt_part_close_source(next->sources[i]);
    }
    for (size_t i = 0; i < next->flow->channel_count; i++) {
        if (!has_channel(now, next->channels[i]))
            kt_part_close_channel(next->channels[i]);
    }
}

/* Step 4 */

static void change_over(kt_agent *agent, kt_layout *next)
{
    kt_layout *old = agent->layout;
    for (size_t i = 0; i < old->flow->channel_count; i++) {
        kt_running_channel *channel = leaving_channel(agent, next, i);
        if (!channel)
            continue;
        size_t heir = kt_flow_heir(old->flow, i, next->flow);
        kt_agent_retire_channel(agent, channel, heir == SIZE_MAX ? NULL : next->channels[heir]);
    }
    pthread_mutex_lock(&agent->lock);
    agent->layout = next;
    agent->reloads++;
    agent->stale = false;
    pthread_mutex_unlock(&agent->lock);
    kt_layout_free(old);
}

static kt_status replace_flow(kt_agent *agent, kt_layout *next, kt_reload_options options,
                              kt_error *err)
{
    kt_layout_share(agent->layout, next, options.renew_tls);
    retire_sources(agent, next);
    kt_status rc = await_leave(agent, next, options.drain_ms, err);
    if (rc == KT_OK) {
        close_groups(agent, next);
        close_durable_channels(agent, next);
        (void)kt_agent_tend_retired(agent);
        rc = kt_layout_open(agent, next, false, err);
    }
    if (rc == KT_OK) {
        change_over(agent, next);
    } else {
        close_new_parts(agent->layout, next);
        kt_layout_free(next);
    }
    return rc;
}

static void tell_what_waits(const kt_agent *agent)
{
    for (const kt_running_source *old = agent->retired_sources; old; old = old->next)
        kt_log(&old->base.context.logger, KT_LOG_WARNING,
               "is paused until the events that it has already read are %s",
               old->ended ? "delivered" : "in its channels");
    for (const kt_running_channel *old = agent->retired_channels; old; old = old->next) {
        int64_t left = kt_channel_size(old->channel);
        if (left > 0)
            kt_log(&old->base.context.logger, KT_LOG_INFO,
                   "%" PRId64 " events move on to channel %s as it has room; its sources wait",
                   left, old->heir->base.context.name);
    }
}

kt_status kt_agent_reload(kt_agent *agent, const kt_flow *flow, kt_reload_options options,
                          kt_error *err)
{
    kt_agent_set_phase(agent, KT_AGENT_RELOADING);
    kt_layout *next = kt_layout_new(agent, flow);
    kt_status rc = next ? replace_flow(agent, next, options, err) : kt_fail_nomem(err);
    if (rc != KT_OK)
        kt_agent_count_refusal(agent);
    agent->next_opening_ms = 0;
    (void)kt_agent_tend(agent);
    for (int64_t grace = kt_deadline(HAND_OVER_GRACE_MS);
         agent->retired_channels && kt_now_ms() < grace; (void)kt_agent_tend(agent))
        pause_briefly();
    tell_what_waits(agent);
    kt_agent_set_phase(agent, KT_AGENT_RUNNING);
    return rc;
}

int64_t kt_agent_tend(kt_agent *agent)
{
    bool freed = kt_agent_tend_retired(agent);
    if (!kt_layout_is_complete(agent->layout) && (freed || kt_now_ms() >= agent->next_opening_ms)) {
        kt_error err;
        (void)kt_layout_open(agent, agent->layout, true, &err);
        if (kt_layout_start(agent, &err) != KT_OK)
            kt_log(&agent->logger, KT_LOG_ERROR, "%s; trying again", err.message);
        agent->next_opening_ms = kt_deadline(REOPEN_INTERVAL_MS);
    }
    if (agent->retired_sources || agent->retired_channels)
        return kt_deadline(TEND_INTERVAL_MS);
    return kt_layout_is_complete(agent->layout) ? KT_NEVER : agent->next_opening_ms;
}
