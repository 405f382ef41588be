/*
 * The order of closing matters. Sinks end their takes before channels close; a closing channel
 * settles the chunks that it holds; only then can a source save its final progress.
 */
#include "agent/parts.h"

#include "base/error.h"
#include "base/thread.h"

#include <stdlib.h>

static void log_for_part(void *context, kt_log_level level, const char *message)
{
    const kt_part_record *record = context;
    kt_log(record->agent_logger, level, "%s %s: %s", record->kind, record->name, message);
}

static const kt_component *make_context(kt_agent *agent, size_t index, const char *kind,
                                        const kt_flow_part *part, const kt_bell *stop)
{
    kt_part_record *record = &agent->records[index];
    record->kind = kind;
    record->name = part->name;
    record->agent_logger = &agent->logger;
    agent->contexts[index] = (kt_component){
        .agent = agent->flow->agent,
        .name = part->name,
        .conf = part->conf,
        .logger = {.write = log_for_part, .context = record, .level = agent->logger.level},
        .counters = &record->counters,
        .stop = stop,
    };
    return &agent->contexts[index];
}

static kt_status allocate(kt_agent *agent, kt_error *err)
{
    const kt_flow *flow = agent->flow;
    size_t parts = flow->source_count + flow->channel_count + flow->sink_count;
    /* One more of each, so that NULL means failure even for none. */
    agent->records = calloc(parts + 1, sizeof *agent->records);
    agent->contexts = calloc(parts + 1, sizeof *agent->contexts);
    agent->sources = calloc(flow->source_count + 1, sizeof *agent->sources);
    agent->channels = (kt_channel **)calloc(flow->channel_count + 1, sizeof(kt_channel *));
    agent->runners = (kt_runner **)calloc(flow->group_count + 1, sizeof(kt_runner *));
    if (!agent->records || !agent->contexts || !agent->sources || !agent->channels ||
        !agent->runners)
        return kt_fail_nomem(err);
    kt_status rc = kt_bell_open(&agent->stop_sources, err);
    return rc == KT_OK ? kt_bell_open(&agent->stop_sinks, err) : rc;
}

static kt_status open_channels(kt_agent *agent, kt_error *err)
{
    const kt_flow *flow = agent->flow;
    for (size_t i = 0; i < flow->channel_count; i++) {
        const kt_flow_channel *planned = &flow->channels[i];
        const kt_component *context = make_context(agent, flow->source_count + i, "channel",
                                                   &planned->part, agent->stop_sinks);
        kt_status rc = kt_channel_open(planned->type, context, &agent->channels[i], err);
        if (rc != KT_OK)
            return kt_wrap(err, rc, "channel %s", context->name);
    }
    return KT_OK;
}

static kt_status open_source(kt_agent *agent, size_t index, kt_error *err)
{
    const kt_flow_source *planned = &agent->flow->sources[index];
    kt_running_source *source = &agent->sources[index];
    source->type = planned->type;
    source->context = make_context(agent, index, "source", &planned->part, agent->stop_sources);
    kt_status rc = kt_outlet_open(&source->outlet, planned, source->context, agent->channels,
                                  agent->stop_sinks, err);
    if (rc == KT_OK)
        rc = source->type->open(source->context, &source->outlet, &source->state, err);
    source->open = rc == KT_OK;
    return rc == KT_OK ? KT_OK : kt_wrap(err, rc, "source %s", source->context->name);
}

static kt_status open_runners(kt_agent *agent, kt_error *err)
{
    const kt_flow *flow = agent->flow;
    size_t first_sink = flow->source_count + flow->channel_count;
    for (size_t i = 0; i < flow->sink_count; i++)
        make_context(agent, first_sink + i, "sink", &flow->sinks[i].part, agent->stop_sinks);
    agent->runner_setting = (kt_runner_setting){
        .flow = flow,
        .channels = agent->channels,
        .sinks = &agent->contexts[first_sink],
        .logger = agent->logger,
        .stop = agent->stop_sinks,
    };
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < flow->group_count; i++) {
        if (!flow->groups[i].nested)
            rc = kt_runner_open(&agent->runner_setting, i, &agent->runners[i], err);
    }
    return rc;
}

static void *run_source(void *argument)
{
    kt_running_source *source = argument;
    kt_error err;
    source->failed = source->type->run(source->state, &err) != KT_OK;
    if (source->failed)
        kt_log(&source->context->logger, KT_LOG_ERROR, "has stopped for good: %s", err.message);
    source->ended = true;
    return NULL;
}

static kt_status start_threads(kt_agent *agent, kt_error *err)
{
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < agent->flow->group_count; i++) {
        if (agent->runners[i])
            rc = kt_runner_start(agent->runners[i], err);
    }
    for (size_t i = 0; rc == KT_OK && i < agent->flow->source_count; i++) {
        kt_running_source *source = &agent->sources[i];
        rc = kt_thread_start(&source->thread, "kt-source", run_source, source, err);
        source->started = rc == KT_OK;
    }
    return rc;
}

static void end_threads(kt_agent *agent)
{
    kt_bell_ring(agent->stop_sources);
    kt_bell_ring(agent->stop_sinks);
    for (size_t i = 0; i < agent->flow->source_count; i++) {
        if (agent->sources[i].started)
            pthread_join(agent->sources[i].thread, NULL);
    }
    for (size_t i = 0; i < agent->flow->group_count; i++)
        kt_runner_close(agent->runners[i]);
}

static void close_parts(kt_agent *agent)
{
    for (size_t i = 0; i < agent->flow->channel_count; i++)
        kt_channel_close(agent->channels[i]);
    for (size_t i = 0; i < agent->flow->source_count; i++) {
        kt_running_source *source = &agent->sources[i];
        if (source->open)
            source->type->close(source->state);
        kt_outlet_close(&source->outlet);
    }
}

static void free_agent(kt_agent *agent)
{
    kt_bell_close(agent->stop_sources);
    kt_bell_close(agent->stop_sinks);
    free((void *)agent->runners);
    free((void *)agent->channels);
    free(agent->sources);
    free(agent->contexts);
    free(agent->records);
    free(agent);
}

static kt_status open_and_start(kt_agent *agent, kt_error *err)
{
    kt_status rc = open_channels(agent, err);
    for (size_t i = 0; rc == KT_OK && i < agent->flow->source_count; i++)
        rc = open_source(agent, i, err);
    if (rc == KT_OK)
        rc = open_runners(agent, err);
    if (rc == KT_OK)
        rc = start_threads(agent, err);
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
    agent->flow = flow;
    agent->logger = *logger;
    kt_status rc = allocate(agent, err);
    if (rc == KT_OK)
        rc = open_and_start(agent, err);
    if (rc == KT_OK)
        *out = agent;
    else
        free_agent(agent);
    return rc;
}

bool kt_agent_stop(kt_agent *agent, int64_t drain_ms)
{
    kt_agent_drain(agent, drain_ms);
    end_threads(agent);
    bool clean = kt_agent_report(agent);
    close_parts(agent);
    free_agent(agent);
    return clean;
}
