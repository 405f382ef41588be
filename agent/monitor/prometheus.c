/* Prometheus's text format, version 0.0.4. */
#include "agent/monitor/reports.h"

#include <inttypes.h>

typedef struct {
    const kt_agent_status *status;
    kt_buffer *out;
    const char *subject; /* the family's name is kt_<subject>_<name> */
    const char *name;
} family;

static family begin(family of, const char *name, const char *type, const char *help)
{
    of.name = name;
    kt_buffer_printf(of.out, "# HELP kt_%s_%s %s\n", of.subject, name, help);
    kt_buffer_printf(of.out, "# TYPE kt_%s_%s %s\n", of.subject, name, type);
    return of;
}

/* Leaves the braces open. `part` is NULL for the agent itself. */
static void label(family of, const kt_watched *part)
{
    kt_buffer_printf(of.out, "kt_%s_%s{", of.subject, of.name);
    kt_append_quoted(of.out, "agent=", of.status->flow->agent);
    if (part) {
        kt_buffer_printf(of.out, ",%s", of.subject);
        kt_append_quoted(of.out, "=", part->name);
        kt_append_quoted(of.out, ",type=", part->type);
    }
}

static void sample(family of, const kt_watched *part, int64_t value, kt_counter_unit unit)
{
    label(of, part);
    if (unit == KT_UNIT_MS)
        kt_buffer_printf(of.out, "} %.3f\n", (double)value / 1000);
    else
        kt_buffer_printf(of.out, "} %" PRId64 "\n", value);
}

static void add_agent(family agent)
{
    const kt_agent_status *status = agent.status;
    sample(begin(agent, "start_time_seconds", "gauge", "When it started, since the epoch."), NULL,
           status->started_ms, KT_UNIT_MS);
    sample(begin(agent, "reloads_total", "counter", "Reloads that replaced the flow."), NULL,
           status->reloads, KT_UNIT_COUNT);
    sample(begin(agent, "reloads_refused_total", "counter", "Reloads that left the old flow."),
           NULL, status->refused_reloads, KT_UNIT_COUNT);
    sample(begin(agent, "configuration_stale", "gauge", "1 if the last reload was refused."), NULL,
           status->stale, KT_UNIT_LEVEL);
    kt_buffer problems = {0};
    sample(begin(agent, "health", "gauge", "0 ok, 1 degraded, 2 failing."), NULL,
           kt_report_health(status, &problems), KT_UNIT_LEVEL);
    kt_buffer_free(&problems);
}

static void add_states(family of, kt_watched_kind kind)
{
    of = begin(of, "state", "gauge", "1 for the state that it is in.");
    kt_watched part;
    for (size_t i = 0; kt_watched_at(of.status, kind, i, &part); i++) {
        for (kt_part_state state = KT_PART_RUNNING; state <= KT_PART_STOPPED; state++) {
            label(of, &part);
            kt_buffer_printf(of.out, ",state=\"%s\"} %d\n", kt_watched_state_name(state),
                             part.status->state == state);
        }
    }
}

static void add_fill(family channels)
{
    kt_watched part;
    family sizes = begin(channels, "size", "gauge", "Events that it holds.");
    for (size_t i = 0; kt_watched_at(sizes.status, KT_WATCHED_CHANNEL, i, &part); i++)
        sample(sizes, &part, part.status->size, KT_UNIT_LEVEL);
    family capacities = begin(channels, "capacity", "gauge", "Events that it may hold.");
    for (size_t i = 0; kt_watched_at(sizes.status, KT_WATCHED_CHANNEL, i, &part); i++)
        sample(capacities, &part, part.status->capacity, KT_UNIT_LEVEL);
}

static void add_counter(family of, const kt_counter_name *name)
{
    kt_watched part;
    for (size_t i = 0; kt_watched_at(of.status, name->kind, i, &part); i++) {
        if (!kt_watched_has(&part, name))
            continue;
        if (!of.name)
            of = begin(of, name->prometheus, name->unit == KT_UNIT_LEVEL ? "gauge" : "counter",
                       name->help);
        sample(of, &part, part.status->counters[name->counter], name->unit);
    }
}

void kt_report_prometheus(const kt_agent_status *status, kt_buffer *out)
{
    add_agent((family){.status = status, .out = out, .subject = "agent"});
    for (kt_watched_kind kind = 0; kind < KT_WATCHED_KINDS; kind++) {
        family parts = {.status = status, .out = out, .subject = kt_watched_kind_name(kind)};
        add_states(parts, kind);
        if (kind == KT_WATCHED_CHANNEL)
            add_fill(parts);
        for (const kt_counter_name *name = kt_counter_names; name->flume; name++) {
            if (name->kind == kind)
                add_counter(parts, name);
        }
    }
}
