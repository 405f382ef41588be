/* What the page draws. Parts refer to each other by their index. */
#include "agent/monitor/reports.h"

#include "base/clock.h"

#include <inttypes.h>

static const char *comma(size_t index)
{
    return index > 0 ? "," : "";
}

static void add_source(kt_buffer *out, const kt_flow_source *source)
{
    kt_buffer_puts(out, ",\"channels\":[");
    for (size_t i = 0; i < source->channel_count; i++)
        kt_buffer_printf(out, "%s%zu", comma(i), source->channels[i]);
    kt_buffer_puts(out, "],\"interceptors\":[");
    for (size_t i = 0; i < source->interceptor_count; i++)
        kt_append_quoted(out, comma(i), source->interceptors[i].part.name);
    kt_buffer_printf(out, "],\"multiplexing\":%s", source->header ? "true" : "false");
}

static void add_part(kt_buffer *out, kt_watched_kind kind, const kt_watched *part)
{
    kt_append_quoted(out, "\"name\":", part->name);
    kt_append_quoted(out, ",\"type\":", part->type);
    kt_append_quoted(out, ",\"state\":", kt_watched_state_name(part->status->state));
    kt_buffer_puts(out, ",\"counters\":{");
    size_t count = 0;
    for (const kt_counter_name *name = kt_counter_names; name->flume; name++) {
        if (name->kind == kind && kt_watched_has(part, name))
            kt_buffer_printf(out, "%s\"%s\":%" PRId64, comma(count++), name->flume,
                             part->status->counters[name->counter]);
    }
    kt_buffer_putc(out, '}');
}

static void add_parts(kt_buffer *out, const kt_agent_status *status, kt_watched_kind kind)
{
    kt_buffer_printf(out, ",\"%ss\":[", kt_watched_kind_name(kind));
    kt_watched part;
    for (size_t i = 0; kt_watched_at(status, kind, i, &part); i++) {
        kt_buffer_printf(out, "%s{", comma(i));
        add_part(out, kind, &part);
        if (kind == KT_WATCHED_SOURCE)
            add_source(out, &status->flow->sources[i]);
        else if (kind == KT_WATCHED_SINK)
            kt_buffer_printf(out, ",\"channel\":%zu", status->flow->sinks[i].channel);
        else
            kt_buffer_printf(out, ",\"size\":%" PRId64 ",\"capacity\":%" PRId64, part.status->size,
                             part.status->capacity);
        kt_buffer_putc(out, '}');
    }
    kt_buffer_putc(out, ']');
}

static void add_group(kt_buffer *out, const kt_flow_group *group)
{
    static const char *const processors[] = {[KT_PROCESSOR_DEFAULT] = "default",
                                             [KT_PROCESSOR_FAILOVER] = "failover",
                                             [KT_PROCESSOR_LOAD_BALANCE] = "load_balance"};
    kt_append_quoted(out, "{\"name\":", group->name);
    kt_append_quoted(out, ",\"processor\":", processors[group->processor]);
    kt_buffer_printf(out, ",\"implicit\":%s,\"nested\":%s,\"members\":[",
                     group->implicit ? "true" : "false", group->nested ? "true" : "false");
    for (size_t i = 0; i < group->member_count; i++) {
        const kt_flow_member *member = &group->members[i];
        kt_buffer_printf(out, "%s{\"%s\":%zu,\"priority\":%" PRId64 "}", comma(i),
                         member->is_group ? "group" : "sink", member->index, member->priority);
    }
    kt_buffer_puts(out, "]}");
}

void kt_report_status(const kt_agent_status *status, kt_buffer *out)
{
    static const char *const phases[] = {[KT_AGENT_RUNNING] = "running",
                                         [KT_AGENT_RELOADING] = "reloading",
                                         [KT_AGENT_STOPPING] = "stopping"};
    kt_append_quoted(out, "{\"version\":1,\"agent\":", status->flow->agent);
    kt_append_quoted(out, ",\"phase\":", phases[status->phase]);
    kt_buffer_printf(out,
                     ",\"started_ms\":%" PRId64 ",\"monotonic_ms\":%" PRId64 ",\"reloads\":%" PRId64
                     ",\"health\":",
                     status->started_ms, kt_now_ms(), status->reloads);
    (void)kt_report_health(status, out);
    for (kt_watched_kind kind = 0; kind < KT_WATCHED_KINDS; kind++)
        add_parts(out, status, kind);
    kt_buffer_puts(out, ",\"groups\":[");
    for (size_t i = 0; i < status->flow->group_count; i++) {
        kt_buffer_puts(out, comma(i));
        add_group(out, &status->flow->groups[i]);
    }
    kt_buffer_puts(out, "]}");
}
