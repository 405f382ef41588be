/* Bringing up the parts of a flow that are not running: at the start, in a reload, and after it. */
#include "agent/parts.h"
#include "base/error.h"

#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static void mark_sinks(kt_layout *layout, size_t group, size_t top)
{
    const kt_flow_group *planned = &layout->flow->groups[group];
    for (size_t i = 0; i < planned->member_count; i++) {
        if (planned->members[i].is_group)
            mark_sinks(layout, planned->members[i].index, top);
        else
            layout->top_group[planned->members[i].index] = top;
    }
}

static size_t part_count(const kt_flow *flow)
{
    return flow->source_count + flow->channel_count + flow->sink_count;
}

static bool hold_records(kt_agent *agent, kt_layout *layout)
{
    const kt_flow *flow = layout->flow;
    layout->channel_records = layout->source_records + flow->source_count;
    layout->sink_records = layout->channel_records + flow->channel_count;
    for (size_t i = 0; i < flow->source_count; i++)
        layout->source_records[i] = kt_record_hold(agent, "source", flow->sources[i].part.name);
    for (size_t i = 0; i < flow->channel_count; i++)
        layout->channel_records[i] = kt_record_hold(agent, "channel", flow->channels[i].part.name);
    for (size_t i = 0; i < flow->sink_count; i++)
        layout->sink_records[i] = kt_record_hold(agent, "sink", flow->sinks[i].part.name);
    for (size_t i = 0; i < part_count(flow); i++) {
        if (!layout->source_records[i])
            return false;
    }
    return true;
}

kt_layout *kt_layout_new(kt_agent *agent, const kt_flow *flow)
{
    kt_layout *layout = malloc(sizeof *layout);
    if (!layout)
        return NULL;
    /* One more of each, so that NULL means failure even for none. */
    *layout = (kt_layout){
        .flow = kt_flow_hold(flow),
        .sources = (kt_running_source **)calloc(flow->source_count + 1, sizeof(void *)),
        .channels = (kt_running_channel **)calloc(flow->channel_count + 1, sizeof(void *)),
        .groups = (kt_running_group **)calloc(flow->group_count + 1, sizeof(void *)),
        .top_group = calloc(flow->sink_count + 1, sizeof(size_t)),
        .source_records = (kt_part_record **)calloc(part_count(flow) + 1, sizeof(void *)),
    };
    if (!layout->sources || !layout->channels || !layout->groups || !layout->top_group ||
        !layout->source_records || !hold_records(agent, layout)) {
        kt_layout_free(layout);
        return NULL;
    }
    for (size_t i = 0; i < flow->group_count; i++) {
        if (!flow->groups[i].nested)
            mark_sinks(layout, i, i);
    }
    return layout;
}

void kt_layout_free(kt_layout *layout)
{
    if (!layout)
        return;
    for (size_t i = 0; layout->source_records && i < part_count(layout->flow); i++)
        kt_record_release(layout->source_records[i]);
    kt_flow_free(layout->flow);
    free((void *)layout->source_records);
    free(layout->top_group);
    free((void *)layout->groups);
    free((void *)layout->channels);
    free((void *)layout->sources);
    free(layout);
}

/* Opening */

typedef struct {
    kt_agent *agent;
    kt_layout *layout;
    bool persevere;
    kt_status rc;
    kt_error *err;
} opening;

static bool goes_on(const opening *o)
{
    return o->rc == KT_OK || o->persevere;
}

static void conclude(opening *o, kt_part_record *record, kt_status rc)
{
    if (rc != KT_OK)
        o->rc = rc;
    if (rc != KT_OK && o->persevere && !record->broken)
        kt_log(&o->agent->logger, KT_LOG_ERROR, "%s; trying again until it opens", o->err->message);
    else if (rc == KT_OK && record->broken)
        kt_log(&o->agent->logger, KT_LOG_INFO, "%s %s: has opened", record->kind, record->name);
    if (o->persevere || rc == KT_OK)
        record->broken = rc != KT_OK;
}

static void open_channel(opening *o, size_t index)
{
    kt_running_channel *channel;
    kt_status rc = kt_part_open_channel(o->layout, index, &channel, o->err);
    pthread_mutex_lock(&o->agent->lock);
    o->layout->channels[index] = channel;
    pthread_mutex_unlock(&o->agent->lock);
    conclude(o, o->layout->channel_records[index], rc);
}

static void open_source(opening *o, size_t index)
{
    const kt_flow_source *planned = &o->layout->flow->sources[index];
    for (size_t i = 0; i < planned->channel_count; i++) {
        if (!o->layout->channels[planned->channels[i]])
            return;
    }
    bool has_rival = false; /* it may have been renamed, and want a lock that is still held */
    for (const kt_running_source *old = o->agent->retired_sources; old; old = old->next) {
        if (strcmp(old->base.context.name, planned->part.name) == 0)
            return;
        has_rival |= old->planned->type == planned->type;
    }
    kt_running_source *source;
    kt_error err;
    kt_status rc = kt_part_open_source(o->layout, index, &source, &err);
    if (rc != KT_OK && has_rival)
        return;
    if (rc != KT_OK)
        *o->err = err;
    pthread_mutex_lock(&o->agent->lock);
    o->layout->sources[index] = source;
    pthread_mutex_unlock(&o->agent->lock);
    conclude(o, o->layout->source_records[index], rc);
}

static void open_group(opening *o, size_t index)
{
    kt_layout *layout = o->layout;
    size_t first = 0;
    for (size_t i = layout->flow->sink_count; i-- > 0;) {
        if (layout->top_group[i] != index)
            continue;
        if (!layout->channels[layout->flow->sinks[i].channel])
            return;
        first = i;
    }
    kt_running_group *group;
    kt_status rc = kt_part_open_group(o->agent, layout, index, &group, o->err);
    pthread_mutex_lock(&o->agent->lock);
    layout->groups[index] = group;
    pthread_mutex_unlock(&o->agent->lock);
    conclude(o, layout->sink_records[first], rc);
}

kt_status kt_layout_open(kt_agent *agent, kt_layout *layout, bool persevere, kt_error *err)
{
    const kt_flow *flow = layout->flow;
    kt_error own;
    opening o = {agent, layout, persevere, KT_OK, err ? err : &own};
    for (size_t i = 0; goes_on(&o) && i < flow->channel_count; i++) {
        if (!layout->channels[i])
            open_channel(&o, i);
    }
    for (size_t i = 0; goes_on(&o) && i < flow->source_count; i++) {
        if (!layout->sources[i])
            open_source(&o, i);
    }
    for (size_t i = 0; goes_on(&o) && i < flow->group_count; i++) {
        if (!layout->groups[i] && !flow->groups[i].nested)
            open_group(&o, i);
    }
    return o.rc;
}

/* Starting */

static bool would_overtake(const kt_agent *agent, const kt_running_source *source)
{
    for (size_t i = 0; i < source->planned->channel_count; i++) {
        if (kt_agent_is_heir(agent, source->channels[i]))
            return true;
    }
    return false;
}

kt_status kt_layout_start(kt_agent *agent, kt_error *err)
{
    const kt_layout *layout = agent->layout;
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < layout->flow->group_count; i++) {
        kt_running_group *group = layout->groups[i];
        if (group && !group->started) {
            rc = kt_runner_start(group->runner, err);
            group->started = rc == KT_OK;
        }
    }
    for (size_t i = 0; rc == KT_OK && i < layout->flow->source_count; i++) {
        kt_running_source *source = layout->sources[i];
        if (source && !source->started && !would_overtake(agent, source))
            rc = kt_part_start_source(source, err);
    }
    return rc;
}

bool kt_layout_is_complete(const kt_layout *layout)
{
    const kt_flow *flow = layout->flow;
    bool complete = true;
    for (size_t i = 0; i < flow->channel_count; i++)
        complete &= layout->channels[i] != NULL;
    for (size_t i = 0; i < flow->source_count; i++)
        complete &= layout->sources[i] && layout->sources[i]->started;
    for (size_t i = 0; i < flow->group_count; i++)
        complete &= flow->groups[i].nested || (layout->groups[i] && layout->groups[i]->started);
    return complete;
}

/* Removing */

kt_running_source *kt_layout_remove_source(kt_agent *agent, size_t index)
{
    pthread_mutex_lock(&agent->lock);
    kt_running_source *source = agent->layout->sources[index];
    agent->layout->sources[index] = NULL;
    pthread_mutex_unlock(&agent->lock);
    return source;
}

kt_running_channel *kt_layout_remove_channel(kt_agent *agent, size_t index)
{
    pthread_mutex_lock(&agent->lock);
    kt_running_channel *channel = agent->layout->channels[index];
    agent->layout->channels[index] = NULL;
    pthread_mutex_unlock(&agent->lock);
    return channel;
}

kt_running_group *kt_layout_remove_group(kt_agent *agent, size_t index)
{
    pthread_mutex_lock(&agent->lock);
    kt_running_group *group = agent->layout->groups[index];
    agent->layout->groups[index] = NULL;
    pthread_mutex_unlock(&agent->lock);
    return group;
}
