/* The end of a run: waiting for the channels to empty, and accounting for what they still hold. */
#include "agent/parts.h"

#include "base/clock.h"

#include <inttypes.h>

enum {
    LOOK_INTERVAL_MS = 5
};

static const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static bool has_sink(const kt_flow *flow, size_t channel)
{
    for (size_t i = 0; i < flow->sink_count; i++) {
        if (flow->sinks[i].channel == channel)
            return true;
    }
    return false;
}

/* Sources first: once they have ended, an empty channel stays empty. */
static bool is_drained(kt_agent *agent)
{
    for (size_t i = 0; i < agent->flow->source_count; i++) {
        if (!agent->sources[i].ended)
            return false;
    }
    for (size_t i = 0; i < agent->flow->channel_count; i++) {
        if (has_sink(agent->flow, i) && kt_channel_size(agent->channels[i]) > 0)
            return false;
    }
    return true;
}

void kt_agent_drain(kt_agent *agent, int64_t drain_ms)
{
    int64_t deadline = kt_deadline(drain_ms);
    kt_bell_ring(agent->stop_sources);
    for (size_t i = 0; i < agent->flow->group_count; i++) {
        if (agent->runners[i])
            kt_runner_hurry(agent->runners[i]);
    }
    while (!is_drained(agent) && kt_now_ms() < deadline)
        (void)kt_bell_wait(agent->stop_sinks, kt_deadline(LOOK_INTERVAL_MS));
}

static bool is_fed_by(const kt_flow *flow, size_t channel, kt_source_recovery recovery)
{
    for (size_t i = 0; i < flow->source_count; i++) {
        const kt_flow_source *source = &flow->sources[i];
        for (size_t j = 0; j < source->channel_count; j++) {
            if (source->channels[j] == channel && source->type->recovery == recovery)
                return true;
        }
    }
    return false;
}

static bool report_channel(kt_agent *agent, size_t index)
{
    kt_channel *channel = agent->channels[index];
    int64_t left = kt_channel_size(channel);
    if (left == 0)
        return true;

    bool lost = !channel->limits.durable && is_fed_by(agent->flow, index, KT_SOURCE_FORGETS);
    bool reread = is_fed_by(agent->flow, index, KT_SOURCE_REREADS);
    const char *fate = "lost; a file channel would have kept them";
    if (channel->limits.durable)
        fate = "kept on disk for the next start";
    else if (reread)
        fate = lost ? "lost, except those from files, which are read again at the next start"
                    : "read again at the next start";
    kt_log(&channel->context->logger, lost ? KT_LOG_ERROR : KT_LOG_INFO,
           "%" PRId64 " undelivered event%s: %s", left, plural(left), fate);
    return !lost;
}

static bool report_source(const kt_running_source *source)
{
    const kt_logger *logger = &source->context->logger;
    int64_t unsent = source->outlet.unsent;
    bool lost = unsent > 0 && source->type->recovery == KT_SOURCE_FORGETS;
    if (lost)
        kt_log(logger, KT_LOG_ERROR, "%" PRId64 " event%s found no room in a channel: lost", unsent,
               plural(unsent));
    if (source->failed)
        kt_log(logger, KT_LOG_ERROR, "had failed before the stop");
    return !lost && !source->failed;
}

static int64_t total(const kt_component *parts, size_t count, kt_counter which)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += kt_counted(parts[i].counters, which);
    return sum;
}

bool kt_agent_report(kt_agent *agent)
{
    const kt_flow *flow = agent->flow;
    const kt_component *sinks = agent->runner_setting.sinks;
    bool clean = true;
    for (size_t i = 0; i < flow->source_count; i++)
        clean &= report_source(&agent->sources[i]);
    for (size_t i = 0; i < flow->channel_count; i++)
        clean &= report_channel(agent, i);
    for (size_t i = 0; i < flow->sink_count; i++) {
        int64_t dead = kt_counted(sinks[i].counters, KT_DEAD_LETTER);
        if (dead > 0)
            kt_log(&sinks[i].logger, KT_LOG_WARNING, "%" PRId64 " dead letter%s in this run", dead,
                   plural(dead));
        clean &= kt_counted(sinks[i].counters, KT_DEAD_LETTER_DISCARDED) == 0;
    }
    int64_t accepted = total(agent->contexts, flow->source_count, KT_EVENT_ACCEPTED);
    kt_log(&agent->logger, KT_LOG_INFO,
           "agent %s has stopped: %" PRId64 " event%s accepted, %" PRId64 " delivered", flow->agent,
           accepted, plural(accepted), total(sinks, flow->sink_count, KT_EVENT_DRAIN_SUCCESS));
    return clean;
}
