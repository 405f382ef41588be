#include "agent/parts.h"
#include "agent/processors/processor.h"
#include "base/error.h"

#include <stdlib.h>

void kt_agent_set_phase(kt_agent *agent, kt_agent_phase phase)
{
    pthread_mutex_lock(&agent->lock);
    agent->phase = phase;
    pthread_mutex_unlock(&agent->lock);
}

void kt_agent_count_refusal(kt_agent *agent)
{
    pthread_mutex_lock(&agent->lock);
    agent->refused_reloads++;
    agent->stale = true;
    pthread_mutex_unlock(&agent->lock);
}

static kt_part_status status_of(const kt_part_record *record, bool open)
{
    kt_part_status status = {.state = KT_PART_RUNNING, .started_ms = record->started_ms};
    if (!open)
        status.state = record->broken ? KT_PART_FAILED : KT_PART_STOPPED;
    for (kt_counter which = 0; which < KT_COUNTER_KINDS; which++)
        status.counters[which] = kt_counted(&record->counters, which);
    return status;
}

static kt_part_status source_status(const kt_layout *layout, size_t index)
{
    const kt_running_source *source = layout->sources[index];
    kt_part_status status = status_of(layout->source_records[index], source != NULL);
    if (source && source->ended && source->failed)
        status.state = KT_PART_FAILED;
    else if (source && source->ended)
        status.state = kt_bell_rung(source->base.stop) ? KT_PART_STOPPED : KT_PART_FINISHED;
    return status;
}

static kt_part_status channel_status(const kt_layout *layout, size_t index)
{
    const kt_flow_channel *planned = &layout->flow->channels[index];
    const kt_running_channel *channel = layout->channels[index];
    kt_part_status status = status_of(layout->channel_records[index], channel != NULL);
    status.size = channel ? kt_channel_size(channel->channel) : 0;
    status.capacity = planned->type->limits(planned->part.conf).capacity;
    return status;
}

static kt_part_status sink_status(const kt_layout *layout, size_t index)
{
    const kt_running_group *group = layout->groups[layout->top_group[index]];
    kt_part_status status = status_of(layout->sink_records[index], group != NULL);
    if (group && kt_runner_is_failing(group->runner, layout->flow->sinks[index].part.name))
        status.state = KT_PART_BACKING_OFF;
    return status;
}

/* Whether a sink at or under `member` is running; `stand_by` then puts each such one in reserve. */
/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static bool find_running(const kt_flow *flow, kt_flow_member member, kt_part_status *sinks,
                         bool stand_by)
{
    bool found = false;
    if (member.is_group) {
        const kt_flow_group *group = &flow->groups[member.index];
        for (size_t i = 0; i < group->member_count; i++)
            found |= find_running(flow, group->members[i], sinks, stand_by);
    } else if ((found = sinks[member.index].state == KT_PART_RUNNING) && stand_by) {
        sinks[member.index].state = KT_PART_STANDBY;
    }
    return found;
}

/* Failover uses the member of highest priority that is not failing. */
static void mark_reserves(const kt_flow *flow, const kt_flow_group *group, kt_part_status *sinks)
{
    const kt_flow_member *active = NULL;
    for (size_t i = 0; i < group->member_count; i++) {
        const kt_flow_member *member = &group->members[i];
        if ((!active || member->priority > active->priority) && !kt_failover_rival(group, i) &&
            find_running(flow, *member, sinks, false))
            active = member;
    }
    for (size_t i = 0; i < group->member_count; i++) {
        if (&group->members[i] != active)
            (void)find_running(flow, group->members[i], sinks, true);
    }
}

static kt_status look_locked(const kt_agent *agent, kt_agent_look_fn *look, void *context,
                             kt_error *err)
{
    const kt_layout *layout = agent->layout;
    const kt_flow *flow = layout->flow;
    kt_part_status *sources =
        calloc(flow->source_count + flow->channel_count + flow->sink_count + 1, sizeof *sources);
    if (!sources)
        return kt_fail_nomem(err);
    kt_part_status *channels = sources + flow->source_count;
    kt_part_status *sinks = channels + flow->channel_count;
    for (size_t i = 0; i < flow->source_count; i++)
        sources[i] = source_status(layout, i);
    for (size_t i = 0; i < flow->channel_count; i++)
        channels[i] = channel_status(layout, i);
    for (size_t i = 0; i < flow->sink_count; i++)
        sinks[i] = sink_status(layout, i);
    for (size_t i = 0; i < flow->group_count; i++) {
        if (flow->groups[i].processor == KT_PROCESSOR_FAILOVER)
            mark_reserves(flow, &flow->groups[i], sinks);
    }
    look(context, &(kt_agent_status){.flow = flow,
                                     .sources = sources,
                                     .channels = channels,
                                     .sinks = sinks,
                                     .phase = agent->phase,
                                     .started_ms = agent->started_ms,
                                     .reloads = agent->reloads,
                                     .refused_reloads = agent->refused_reloads,
                                     .stale = agent->stale});
    free(sources);
    return KT_OK;
}

kt_status kt_agent_look(kt_agent *agent, kt_agent_look_fn *look, void *context, kt_error *err)
{
    pthread_mutex_lock(&agent->lock);
    kt_status rc = look_locked(agent, look, context, err);
    pthread_mutex_unlock(&agent->lock);
    return rc;
}
