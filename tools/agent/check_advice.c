/* What is legal in a flow, yet seldom what its author meant. */
#include "agent/processors/processor.h"
#include "tools/agent/check_parts.h"

#include <string.h>

static const char *kind_of(const kt_flow_member *member)
{
    return member->is_group ? "group" : "sink";
}

static void advise_on_ties(kt_flow *flow, const kt_flow_group *group)
{
    for (size_t i = 0; i < group->member_count; i++) {
        const kt_flow_member *member = &group->members[i];
        const kt_flow_member *rival = kt_failover_rival(group, i);
        if (!rival)
            continue;
        const char *name = kt_member_name(flow, member);
        kt_flow_find(flow, KT_FINDING_WARNING, member->place.file ? member->place : group->place,
                     "%s %s can never receive: in group %s it has the same priority as %s, %lld, "
                     "and failover keeps only one of them; give processor.priority.%s another "
                     "value, or put both in a load_balance group",
                     kind_of(member), name, group->name, kt_member_name(flow, rival),
                     (long long)member->priority, name);
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static bool drains_while_healthy(const kt_flow *flow, const kt_flow_group *group, size_t channel)
{
    for (size_t i = 0; i < group->member_count; i++) {
        const kt_flow_member *member = &group->members[i];
        if (kt_role_of(group, i) != KT_ROLE_ACTIVE)
            continue;
        if (member->is_group ? drains_while_healthy(flow, &flow->groups[member->index], channel)
                             : flow->sinks[member->index].channel == channel)
            return true;
    }
    return false;
}

/* The cure is that of the part's own fault, so only an agent that runs on needs to hear more. */
static void advise_on_loss(kt_flow *flow, const kt_flow_part *channel, const char *effect,
                           const char *kind, const char *lost)
{
    if (flow->would_start)
        kt_flow_find(flow, KT_FINDING_WARNING, channel->place,
                     "channel %s %s, as %s %s is left out for a fault", channel->name, effect, kind,
                     lost);
}

static bool is_required(const kt_flow *flow, size_t channel)
{
    for (size_t i = 0; i < flow->source_count; i++) {
        if (kt_source_requires(&flow->sources[i], channel))
            return true;
    }
    return false;
}

static void advise_on_takers(kt_flow *flow, size_t channel)
{
    const kt_flow_part *part = &flow->channels[channel].part;
    kt_buffer names = {0};
    size_t takers = 0;
    bool drained = false;
    for (size_t i = 0; i < flow->group_count; i++) {
        if (!kt_group_drains(flow, i, channel))
            continue;
        kt_buffer_printf(&names, "%s%s", takers++ ? ", " : "", flow->groups[i].name);
        drained |= drains_while_healthy(flow, &flow->groups[i], channel);
    }
    const char *lost = flow->channels[channel].lost_sink;
    const char *effect = is_required(flow, channel) ? "will fill and hold up its sources"
                                                    : "will fill and then go without events";
    if (!drained && lost)
        advise_on_loss(flow, part, effect, "sink", lost);
    else if (takers == 0 && flow->channels[channel].type->start_fetching)
        kt_flow_find(flow, KT_FINDING_NOTE, part->place,
                     "no sink takes from channel %s: its events are left for others to read",
                     part->name);
    else if (takers == 0)
        kt_flow_find(flow, KT_FINDING_WARNING, part->place,
                     "no sink takes from channel %s, so it %s; name it as a sink's channel",
                     part->name, effect);
    else if (!drained)
        kt_flow_find(flow, KT_FINDING_WARNING, part->place,
                     "only standby sinks take from channel %s, so it will fill while the preferred "
                     "ones work; give all sinks of a failover group the same channel",
                     part->name);
    else if (takers > 1)
        kt_flow_find(flow, KT_FINDING_NOTE, part->place,
                     "%s compete for channel %s: each event goes to only one of them; for a copy "
                     "to each, give each a channel of its own",
                     kt_buffer_text(&names), part->name);
    kt_buffer_free(&names);
}

static void advise_on_unfed(kt_flow *flow, size_t channel)
{
    const kt_flow_channel *unfed = &flow->channels[channel];
    for (size_t i = 0; i < flow->sink_count; i++) {
        const kt_flow_sink *sink = &flow->sinks[i];
        if (sink->channel != channel)
            continue;
        if (unfed->type->start_fetching)
            kt_flow_find(flow, KT_FINDING_NOTE, sink->part.place,
                         "sink %s receives what others write to channel %s: no source feeds it",
                         sink->part.name, unfed->part.name);
        else if (kt_limits_of(unfed).durable)
            kt_flow_find(flow, KT_FINDING_NOTE, sink->part.place,
                         "sink %s receives only what channel %s already holds: no source feeds it",
                         sink->part.name, unfed->part.name);
        else
            kt_flow_find(flow, KT_FINDING_WARNING, sink->part.place,
                         "sink %s can never receive: no source feeds channel %s; add it to a "
                         "source's channels",
                         sink->part.name, unfed->part.name);
    }
}

static void advise_on_crash(kt_flow *flow, const kt_flow_source *source, size_t channel)
{
    const kt_flow_channel *fed = &flow->channels[channel];
    kt_channel_limits limits = kt_limits_of(fed);
    bool rereads =
        source->type->recovery == KT_SOURCE_REREADS && kt_source_requires(source, channel);
    if (!limits.durable && !rereads)
        kt_flow_find(flow, KT_FINDING_NOTE, fed->part.place,
                     "a crash would lose up to %lld events in channel %s, as source %s cannot "
                     "read them again; a file channel would keep them",
                     (long long)limits.capacity, fed->part.name, source->part.name);
}

static void advise_on_channel(kt_flow *flow, size_t channel)
{
    bool fed = false;
    for (size_t i = 0; i < flow->source_count; i++) {
        if (kt_source_feeds(&flow->sources[i], channel)) {
            fed = true;
            advise_on_crash(flow, &flow->sources[i], channel);
        }
    }
    if (fed)
        advise_on_takers(flow, channel);
    else if (flow->channels[channel].lost_source)
        advise_on_loss(flow, &flow->channels[channel].part, "gets no new events", "source",
                       flow->channels[channel].lost_source);
    else
        advise_on_unfed(flow, channel);
}

/* No channel helps here: nothing tells the command which of its lines arrived. */
static void advise_on_command(kt_flow *flow, const kt_flow_source *source)
{
    if (strcmp(kt_type_name(&source->type->component), "exec") == 0)
        kt_flow_find(flow, KT_FINDING_NOTE, source->part.place,
                     "a crash would lose what the command of source %s has written and no channel "
                     "holds yet; to follow a file, TAILDIR resumes where it left off",
                     source->part.name);
}

void kt_check_advise(kt_flow *flow)
{
    for (size_t i = 0; i < flow->group_count; i++)
        advise_on_ties(flow, &flow->groups[i]);
    for (size_t i = 0; i < flow->channel_count; i++)
        advise_on_channel(flow, i);
    for (size_t i = 0; i < flow->source_count; i++) {
        advise_on_command(flow, &flow->sources[i]);
        kt_advise_on_routes(flow, &flow->sources[i]);
    }
}
