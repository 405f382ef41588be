/* The end of a run: waiting for the channels to empty, and accounting for what they still hold. */
#include "agent/parts.h"

#include "base/clock.h"
#include "base/plural.h"

#include <inttypes.h>
#include <poll.h>

enum {
    LOOK_INTERVAL_MS = 5
};

static bool has_sink(const kt_flow *flow, size_t channel)
{
    for (size_t i = 0; i < flow->sink_count; i++) {
        if (flow->sinks[i].channel == channel)
            return true;
    }
    return false;
}

/* Sources first: once they have ended, an empty channel stays empty. */
static bool is_drained(const kt_agent *agent)
{
    const kt_layout *layout = agent->layout;
    for (size_t i = 0; i < layout->flow->source_count; i++) {
        const kt_running_source *source = layout->sources[i];
        if (source && source->started && !source->ended)
            return false;
    }
    for (const kt_running_source *old = agent->retired_sources; old; old = old->next) {
        if (!old->ended)
            return false;
    }
    for (size_t i = 0; i < layout->flow->channel_count; i++) {
        const kt_running_channel *channel = layout->channels[i];
        if (channel && has_sink(layout->flow, i) && kt_channel_size(channel->channel) > 0)
            return false;
    }
    return !agent->retired_channels;
}

void kt_agent_drain(kt_agent *agent, int64_t drain_ms)
{
    const kt_layout *layout = agent->layout;
    int64_t deadline = kt_deadline(drain_ms);
    for (size_t i = 0; i < layout->flow->source_count; i++) {
        if (layout->sources[i])
            kt_bell_ring(layout->sources[i]->base.stop);
    }
    for (size_t i = 0; i < layout->flow->channel_count; i++) {
        if (layout->channels[i])
            kt_channel_wind_down(layout->channels[i]->channel);
    }
    for (size_t i = 0; i < layout->flow->group_count; i++) {
        if (layout->groups[i])
            kt_runner_hurry(layout->groups[i]->runner);
    }
    while (!is_drained(agent) && kt_now_ms() < deadline) {
        (void)poll(NULL, 0, LOOK_INTERVAL_MS);
        (void)kt_agent_tend_retired(agent);
    }
}

static bool report_channel(const kt_running_channel *running)
{
    int64_t left = running ? kt_channel_size(running->channel) : 0;
    if (left == 0)
        return true;

    bool durable = running->channel->limits.durable;
    bool lost = !durable && running->fed_by_forgetful;
    const char *fate = "lost; a file channel would have kept them";
    if (durable)
        fate = "kept on disk for the next start";
    else if (running->fed_by_rereading)
        fate =
            lost ? "lost, except those from files or Kafka, which are read again at the next start"
                 : "read again at the next start";
    kt_log(&running->base.context.logger, lost ? KT_LOG_ERROR : KT_LOG_INFO,
           "%" PRId64 " undelivered event%s: %s", left, kt_plural(left), fate);
    return !lost;
}

static bool report_source(const kt_running_source *source)
{
    if (!source)
        return true;
    const kt_logger *logger = &source->base.context.logger;
    int64_t unsent = source->outlet.unsent;
    bool lost = unsent > 0 && source->planned->type->recovery == KT_SOURCE_FORGETS;
    if (lost)
        kt_log(logger, KT_LOG_ERROR, "%" PRId64 " event%s found no room in a channel: lost", unsent,
               kt_plural(unsent));
    if (source->failed)
        kt_log(logger, KT_LOG_ERROR, "had failed before the stop");
    return !lost && !source->failed;
}

static bool report_records(const kt_agent *agent)
{
    int64_t accepted = agent->accepted, delivered = agent->delivered;
    bool clean = agent->discarded == 0;
    for (const kt_part_record *record = agent->records; record; record = record->next) {
        int64_t dead = kt_counted(&record->counters, KT_DEAD_LETTER);
        if (dead > 0)
            kt_log(&agent->logger, KT_LOG_WARNING, "%s %s: %" PRId64 " dead letter%s in this run",
                   record->kind, record->name, dead, kt_plural(dead));
        if (record->broken)
            kt_log(&agent->logger, KT_LOG_ERROR, "%s %s: had not opened since a reload",
                   record->kind, record->name);
        clean &= !record->broken && kt_counted(&record->counters, KT_DEAD_LETTER_DISCARDED) == 0;
        accepted += kt_counted(&record->counters, KT_EVENT_ACCEPTED);
        delivered += kt_counted(&record->counters, KT_EVENT_DRAIN_SUCCESS);
    }
    kt_log(&agent->logger, KT_LOG_INFO,
           "agent %s has stopped: %" PRId64 " event%s accepted, %" PRId64 " delivered",
           agent->layout->flow->agent, accepted, kt_plural(accepted), delivered);
    return clean;
}

bool kt_agent_report(kt_agent *agent)
{
    const kt_layout *layout = agent->layout;
    bool clean = true;
    for (const kt_running_source *old = agent->retired_sources; old; old = old->next)
        clean &= report_source(old);
    for (size_t i = 0; i < layout->flow->source_count; i++)
        clean &= report_source(layout->sources[i]);
    for (const kt_running_channel *old = agent->retired_channels; old; old = old->next)
        clean &= report_channel(old);
    for (size_t i = 0; i < layout->flow->channel_count; i++)
        clean &= report_channel(layout->channels[i]);
    return report_records(agent) && clean;
}
