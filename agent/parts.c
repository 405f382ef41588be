/* Opening and closing one source, channel or group of sinks. */
#include "agent/parts.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"

#include <stdlib.h>
#include <string.h>

kt_part_record *kt_record_hold(kt_agent *agent, const char *kind, const char *name)
{
    kt_part_record **link = &agent->records;
    while (*link && (strcmp((*link)->kind, kind) != 0 || strcmp((*link)->name, name) != 0))
        link = &(*link)->next;
    if (!*link) {
        kt_part_record *record = calloc(1, sizeof *record);
        if (!record || !(record->name = strdup(name))) {
            free(record);
            return NULL;
        }
        record->agent = agent;
        record->kind = kind;
        *link = record;
    }
    (*link)->holders++;
    return *link;
}

void kt_record_release(kt_part_record *record)
{
    if (!record || --record->holders > 0)
        return;
    kt_agent *agent = record->agent;
    agent->accepted += kt_counted(&record->counters, KT_EVENT_ACCEPTED);
    agent->delivered += kt_counted(&record->counters, KT_EVENT_DRAIN_SUCCESS);
    agent->discarded += kt_counted(&record->counters, KT_DEAD_LETTER_DISCARDED);
    kt_part_record **link = &agent->records;
    while (*link != record)
        link = &(*link)->next;
    *link = record->next;
    free(record->name);
    free(record);
}

static void log_for_part(void *context, kt_log_level level, const char *message)
{
    const kt_part_record *record = context;
    kt_log(&record->agent->logger, level, "%s %s: %s", record->kind, record->name, message);
}

static kt_component make_context(const kt_flow *flow, const kt_flow_part *part,
                                 kt_part_record *record, const kt_bell *stop)
{
    record->holders++;
    return (kt_component){
        .agent = flow->agent,
        .name = part->name,
        .conf = part->conf,
        .logger = {.write = log_for_part, .context = record, .level = record->agent->logger.level},
        .counters = &record->counters,
        .stop = stop,
    };
}

static kt_part_record *record_of(const kt_component *context)
{
    return context->logger.context;
}

static void note_opening(kt_part_record *record, kt_status rc)
{
    if (rc == KT_OK)
        record->started_ms = kt_epoch_ms();
}

/* Close it after a failure too. */
static kt_status open_base(kt_running_part *base, const kt_flow *flow, const kt_flow_part *part,
                           kt_part_record *record, kt_error *err)
{
    base->flow = kt_flow_hold(flow);
    kt_status rc = kt_bell_open(&base->stop, err);
    base->context = make_context(flow, part, record, base->stop);
    return rc;
}

static void close_base(kt_running_part *base)
{
    kt_bell_close(base->stop);
    kt_record_release(record_of(&base->context));
    kt_flow_free(base->flow);
}

/* Channels */

kt_status kt_part_open_channel(const kt_layout *layout, size_t index, kt_running_channel **out,
                               kt_error *err)
{
    const kt_flow_channel *planned = &layout->flow->channels[index];
    kt_part_record *record = layout->channel_records[index];
    kt_running_channel *self = *out = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->planned = planned;
    kt_status rc = open_base(&self->base, layout->flow, &planned->part, record, err);
    if (rc == KT_OK)
        rc = kt_channel_open(planned->type, &self->base.context, &self->channel, err);
    note_opening(record, rc);
    if (rc == KT_OK)
        return KT_OK;
    kt_part_close_channel(self);
    *out = NULL;
    return kt_wrap(err, rc, "channel %s", planned->part.name);
}

void kt_part_close_channel(kt_running_channel *channel)
{
    if (!channel)
        return;
    if (channel->base.stop)
        kt_bell_ring(channel->base.stop);
    kt_hand_over_end(channel);
    kt_channel_close(channel->channel);
    close_base(&channel->base);
    free(channel);
}

/* The form in which outlets and runners take them. NULL when out of memory. */
static kt_channel **bare_channels(const kt_layout *layout)
{
    size_t count = layout->flow->channel_count;
    kt_channel **channels = (kt_channel **)calloc(count + 1, sizeof(kt_channel *));
    for (size_t i = 0; channels && i < count; i++)
        channels[i] = layout->channels[i] ? layout->channels[i]->channel : NULL;
    return channels;
}

/* Sources */

static kt_status connect_source(kt_running_source *self, const kt_layout *layout, kt_error *err)
{
    const kt_flow_source *planned = self->planned;
    self->channels =
        (kt_running_channel **)calloc(planned->channel_count, sizeof(kt_running_channel *));
    kt_channel **channels = self->channels ? bare_channels(layout) : NULL;
    if (!channels)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < planned->channel_count; i++)
        self->channels[i] = layout->channels[planned->channels[i]];
    kt_status rc =
        kt_outlet_open(&self->outlet, planned, &self->base.context, channels, self->give_up, err);
    free((void *)channels);
    return rc;
}

kt_status kt_part_open_source(const kt_layout *layout, size_t index, kt_running_source **out,
                              kt_error *err)
{
    const kt_flow_source *planned = &layout->flow->sources[index];
    kt_part_record *record = layout->source_records[index];
    kt_running_source *self = *out = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->planned = planned;
    kt_status rc = open_base(&self->base, layout->flow, &planned->part, record, err);
    if (rc == KT_OK)
        rc = kt_bell_open(&self->give_up, err);
    if (rc == KT_OK)
        rc = connect_source(self, layout, err);
    if (rc == KT_OK)
        rc = planned->type->open(&self->base.context, &self->outlet, &self->state, err);
    note_opening(record, rc);
    self->open = rc == KT_OK;
    if (self->open)
        return KT_OK;
    kt_part_close_source(self);
    *out = NULL;
    return kt_wrap(err, rc, "source %s", planned->part.name);
}

static void *run_source(void *argument)
{
    kt_running_source *source = argument;
    kt_error err;
    source->failed = source->planned->type->run(source->state, &err) != KT_OK;
    if (source->failed)
        kt_log(&source->base.context.logger, KT_LOG_ERROR, "has stopped for good: %s", err.message);
    source->ended = true;
    return NULL;
}

kt_status kt_part_start_source(kt_running_source *source, kt_error *err)
{
    const kt_flow_source *planned = source->planned;
    bool rereads = planned->type->recovery == KT_SOURCE_REREADS;
    for (size_t i = 0; i < planned->channel_count; i++) {
        /* A source does not await what it gives to an optional channel. */
        bool optional = kt_flow_source_targets(planned, planned->channels[i], true);
        bool required = kt_flow_source_targets(planned, planned->channels[i], false);
        source->channels[i]->fed_by_forgetful |= optional || (required && !rereads);
        source->channels[i]->fed_by_rereading |= required && rereads;
    }
    kt_status rc = kt_thread_start(&source->thread, "kt-source", run_source, source, err);
    source->started = rc == KT_OK;
    return rc;
}

void kt_part_join_source(kt_running_source *source)
{
    if (!source || !source->started)
        return;
    kt_bell_ring(source->base.stop);
    kt_bell_ring(source->give_up);
    pthread_join(source->thread, NULL);
    source->started = false;
}

void kt_part_close_source(kt_running_source *source)
{
    if (!source)
        return;
    kt_part_join_source(source);
    if (source->open)
        source->planned->type->close(source->state);
    kt_outlet_close(&source->outlet);
    kt_bell_close(source->give_up);
    close_base(&source->base);
    free((void *)source->channels);
    free(source);
}

/* Groups */

static kt_status open_runner(kt_agent *agent, const kt_layout *layout, size_t index,
                             kt_running_group *self, kt_error *err)
{
    const kt_flow *flow = layout->flow;
    self->sinks = calloc(flow->sink_count, sizeof *self->sinks);
    kt_channel **channels = self->sinks ? bare_channels(layout) : NULL;
    if (!channels)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < flow->sink_count; i++) {
        if (layout->top_group[i] == index)
            self->sinks[i] =
                make_context(flow, &flow->sinks[i].part, layout->sink_records[i], self->stop);
    }
    kt_runner_setting setting = {flow, channels, self->sinks, agent->logger, self->stop};
    kt_status rc = kt_runner_open(&setting, index, &self->runner, err);
    free((void *)channels);
    for (size_t i = 0; i < flow->sink_count; i++) {
        if (layout->top_group[i] == index)
            note_opening(layout->sink_records[i], rc);
    }
    return rc;
}

kt_status kt_part_open_group(kt_agent *agent, const kt_layout *layout, size_t index,
                             kt_running_group **out, kt_error *err)
{
    kt_running_group *self = *out = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->flow = kt_flow_hold(layout->flow);
    kt_status rc = kt_bell_open(&self->stop, err);
    if (rc == KT_OK)
        rc = open_runner(agent, layout, index, self, err);
    if (rc != KT_OK) {
        kt_part_close_group(self);
        *out = NULL;
    }
    return rc;
}

void kt_part_close_group(kt_running_group *group)
{
    if (!group)
        return;
    if (group->stop)
        kt_bell_ring(group->stop);
    kt_runner_close(group->runner);
    for (size_t i = 0; group->sinks && i < group->flow->sink_count; i++)
        kt_record_release(record_of(&group->sinks[i]));
    kt_bell_close(group->stop);
    kt_flow_free(group->flow);
    free(group->sinks);
    free(group);
}
