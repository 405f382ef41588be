/* Flume's /metrics. Every value is a string, and scrapers take all but Type and Open for numbers.
 */
#include "agent/monitor/reports.h"

#include <inttypes.h>
#include <string.h>

static void add_number(kt_buffer *out, const char *key, int64_t value)
{
    kt_buffer_printf(out, ",\"%s\":\"%" PRId64 "\"", key, value);
}

/* With a digit after the point, as Java prints it. */
static void add_fill(kt_buffer *out, const kt_part_status *channel)
{
    double fill = channel->capacity > 0 ? (double)channel->size / (double)channel->capacity : 0;
    kt_buffer_printf(out, ",\"ChannelFillPercentage\":\"%.9f", fill * 100);
    while (!out->failed && out->data[out->len - 1] == '0' && out->data[out->len - 2] != '.')
        out->len--;
    kt_buffer_putc(out, '"');
}

static void add_channel(kt_buffer *out, const kt_watched *channel)
{
    add_number(out, "ChannelSize", channel->status->size);
    add_number(out, "ChannelCapacity", channel->status->capacity);
    add_fill(out, channel->status);
    if (!strstr(channel->java_class, "FileChannel"))
        return;
    bool open = channel->status->state == KT_PART_RUNNING;
    kt_append_quoted(out, ",\"Open\":", open ? "true" : "false");
    add_number(out, "Closed", !open);
    add_number(out, "Unhealthy", channel->status->state == KT_PART_FAILED);
    add_number(out, "CheckpointBackupWriteErrorCount", 0); /* it writes no backup */
}

static void add_part(kt_buffer *out, kt_watched_kind kind, const kt_watched *part)
{
    static const char *const types[] = {[KT_WATCHED_SOURCE] = "SOURCE",
                                        [KT_WATCHED_CHANNEL] = "CHANNEL",
                                        [KT_WATCHED_SINK] = "SINK"};
    kt_buffer_printf(out, "\"%s.", types[kind]);
    kt_append_escaped(out, part->name);
    kt_append_quoted(out, "\":{\"Type\":", types[kind]);
    add_number(out, "StartTime", part->status->started_ms);
    add_number(out, "StopTime", 0);
    if (kind == KT_WATCHED_CHANNEL)
        add_channel(out, part);
    for (const kt_counter_name *name = kt_counter_names; name->flume; name++) {
        if (name->kind == kind && kt_watched_has(part, name))
            add_number(out, name->flume, part->status->counters[name->counter]);
    }
    kt_buffer_putc(out, '}');
}

void kt_report_flume(const kt_agent_status *status, kt_buffer *out)
{
    const char *comma = "";
    kt_buffer_putc(out, '{');
    for (kt_watched_kind kind = 0; kind < KT_WATCHED_KINDS; kind++) {
        kt_watched part;
        for (size_t i = 0; kt_watched_at(status, kind, i, &part); i++) {
            kt_buffer_puts(out, comma);
            add_part(out, kind, &part);
            comma = ",";
        }
    }
    kt_buffer_putc(out, '}');
}
