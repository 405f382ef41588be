/*
 * The order of closing matters. Sinks end their takes before channels close; a closing channel
 * settles the chunks that it holds; only then can a source save its final progress.
 */
#include "agent/parts.h"
#include "base/clock.h"
#include "base/error.h"

#include <stdlib.h>

static void end_threads(kt_agent *agent)
{
    const kt_layout *layout = agent->layout;
    for (size_t i = 0; i < layout->flow->channel_count; i++) {
        if (layout->channels[i])
            kt_bell_ring(layout->channels[i]->base.stop);
    }
    for (kt_running_channel *old = agent->retired_channels; old; old = old->next)
        kt_hand_over_end(old);
    for (size_t i = 0; i < layout->flow->group_count; i++) {
        if (layout->groups[i])
            kt_bell_ring(layout->groups[i]->stop);
    }
    for (size_t i = 0; i < layout->flow->source_count; i++)
        kt_part_join_source(layout->sources[i]);
    for (kt_running_source *old = agent->retired_sources; old; old = old->next)
        kt_part_join_source(old);
    for (size_t i = 0; i < layout->flow->group_count; i++)
        kt_part_close_group(kt_layout_remove_group(agent, i));
}

static void close_parts(kt_agent *agent)
{
    const kt_flow *flow = agent->layout->flow;
    for (kt_running_channel *old; (old = agent->retired_channels);) {
        agent->retired_channels = old->next;
        kt_part_close_channel(old);
    }
    for (size_t i = 0; i < flow->channel_count; i++)
        kt_part_close_channel(kt_layout_remove_channel(agent, i));
    for (kt_running_source *old; (old = agent->retired_sources);) {
        agent->retired_sources = old->next;
        kt_part_close_source(old);
    }
    for (size_t i = 0; i < flow->source_count; i++)
        kt_part_close_source(kt_layout_remove_source(agent, i));
}

static kt_status open_and_start(kt_agent *agent, kt_error *err)
{
    kt_status rc = kt_layout_open(agent, agent->layout, false, err);
    if (rc == KT_OK)
        rc = kt_layout_start(agent, err);
    if (rc != KT_OK) {
        end_threads(agent);
        close_parts(agent);
    }
    return rc;
}

kt_status kt_agent_start(const kt_flow *flow, const kt_logger *logger, kt_agent **out,
                         kt_error *err)
{
    *out = NULL;
    kt_agent *agent = calloc(1, sizeof *agent);
    if (!agent)
        return kt_fail_nomem(err);
    pthread_mutex_init(&agent->lock, NULL);
    agent->logger = *logger;
    agent->started_ms = kt_epoch_ms();
    agent->layout = kt_layout_new(agent, flow);
    kt_status rc = agent->layout ? open_and_start(agent, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        *out = agent;
    else
        kt_agent_free(agent);
    return rc;
}

bool kt_agent_halt(kt_agent *agent, int64_t drain_ms)
{
    kt_agent_set_phase(agent, KT_AGENT_STOPPING);
    kt_agent_drain(agent, drain_ms);
    end_threads(agent);
    bool clean = kt_agent_report(agent);
    close_parts(agent);
    return clean;
}

void kt_agent_free(kt_agent *agent)
{
    kt_layout_free(agent->layout);
    pthread_mutex_destroy(&agent->lock);
    free(agent);
}
