/* Sources, channels and sinks seen alike. */
#include "agent/monitor/reports.h"

#include <string.h>

static bool fill(kt_watched *out, const kt_flow_part *part, const kt_component_type *type,
                 const kt_part_status *status)
{
    *out = (kt_watched){.name = part->name,
                        .type = type->alias ? type->alias : strrchr(type->java_class, '.') + 1,
                        .java_class = type->java_class ? type->java_class : "",
                        .status = status};
    return true;
}

bool kt_watched_at(const kt_agent_status *status, kt_watched_kind kind, size_t i, kt_watched *out)
{
    const kt_flow *flow = status->flow;
    if (kind == KT_WATCHED_SOURCE && i < flow->source_count)
        return fill(out, &flow->sources[i].part, &flow->sources[i].type->component,
                    &status->sources[i]);
    if (kind == KT_WATCHED_CHANNEL && i < flow->channel_count)
        return fill(out, &flow->channels[i].part, &flow->channels[i].type->component,
                    &status->channels[i]);
    if (kind == KT_WATCHED_SINK && i < flow->sink_count)
        return fill(out, &flow->sinks[i].part, &flow->sinks[i].type->component, &status->sinks[i]);
    return false;
}

bool kt_watched_has(const kt_watched *part, const kt_counter_name *name)
{
    return !name->only || strstr(part->java_class, name->only);
}

const char *kt_watched_kind_name(kt_watched_kind kind)
{
    static const char *const names[] = {[KT_WATCHED_SOURCE] = "source",
                                        [KT_WATCHED_CHANNEL] = "channel",
                                        [KT_WATCHED_SINK] = "sink"};
    return names[kind];
}

const char *kt_watched_state_name(kt_part_state state)
{
    static const char *const names[] = {
        [KT_PART_RUNNING] = "active",          [KT_PART_STANDBY] = "standby",
        [KT_PART_BACKING_OFF] = "backing_off", [KT_PART_FINISHED] = "finished",
        [KT_PART_FAILED] = "failed",           [KT_PART_STOPPED] = "stopped"};
    return names[state];
}

void kt_append_escaped(kt_buffer *out, const char *text)
{
    kt_buffer printable = {0};
    kt_append_printable(&printable, text, strlen(text));
    for (const char *at = kt_buffer_text(&printable); *at; at++) {
        if (*at == '"' || *at == '\\')
            kt_buffer_putc(out, '\\');
        kt_buffer_putc(out, *at);
    }
    out->failed |= printable.failed;
    kt_buffer_free(&printable);
}

void kt_append_quoted(kt_buffer *out, const char *before, const char *text)
{
    kt_buffer_printf(out, "%s\"", before);
    kt_append_escaped(out, text);
    kt_buffer_putc(out, '"');
}
