/*
 * Parts that a reload has taken out of the flow, until they are done with their events.
 *
 * A retired source finishes the send that it is in, and stays open until its chunks have settled:
 * the source that follows it then starts exactly where it ended. A retired channel is one that
 * keeps its events in memory. It has no sinks, and hands its events over as its heir has room.
 */
#include "agent/parts.h"

void kt_agent_retire_source(kt_agent *agent, kt_running_source *source)
{
    kt_bell_ring(source->base.stop);
    if (!source->started)
        source->ended = true;
    source->next = agent->retired_sources;
    agent->retired_sources = source;
}

void kt_agent_retire_channel(kt_agent *agent, kt_running_channel *channel, kt_running_channel *heir)
{
    channel->heir = heir;
    channel->next = agent->retired_channels;
    agent->retired_channels = channel;
}

bool kt_part_feeds(const kt_running_source *source, const kt_running_channel *channel)
{
    for (size_t i = 0; !source->ended && i < source->planned->channel_count; i++) {
        if (source->channels[i] == channel)
            return true;
    }
    return false;
}

kt_running_source *kt_agent_retired_feeder(const kt_agent *agent, const kt_running_channel *channel)
{
    for (kt_running_source *source = agent->retired_sources; source; source = source->next) {
        if (kt_part_feeds(source, channel))
            return source;
    }
    return NULL;
}

bool kt_agent_is_heir(const kt_agent *agent, const kt_running_channel *channel)
{
    for (const kt_running_channel *old = agent->retired_channels; old; old = old->next) {
        if (old->heir == channel)
            return true;
    }
    return false;
}

static bool tend_channels(kt_agent *agent)
{
    bool closed = false;
    for (kt_running_channel **link = &agent->retired_channels, *old; (old = *link);) {
        /* Asked first: once nothing feeds it, an empty channel stays empty. */
        bool fed = kt_agent_retired_feeder(agent, old) || kt_agent_is_heir(agent, old);
        if (fed || kt_channel_size(old->channel) > 0) {
            kt_hand_over_start(old);
            link = &old->next;
            continue;
        }
        *link = old->next;
        kt_part_close_channel(old);
        closed = true;
    }
    return closed;
}

static bool tend_sources(kt_agent *agent)
{
    bool closed = false;
    for (kt_running_source **link = &agent->retired_sources, *old; (old = *link);) {
        if (!old->ended || old->outlet.unsettled > 0) {
            link = &old->next;
            continue;
        }
        *link = old->next;
        kt_part_close_source(old);
        closed = true;
    }
    return closed;
}

bool kt_agent_tend_retired(kt_agent *agent)
{
    bool closed = tend_channels(agent);
    return tend_sources(agent) || closed;
}
