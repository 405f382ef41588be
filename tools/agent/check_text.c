/* The flow as a tree for each channel: what feeds it above, and what drains it below. */
#include "base/error.h"
#include "tools/agent/check_parts.h"
#include "tools/common/output.h"

typedef struct {
    const kt_flow *flow;
    size_t channel;
    kt_buffer line;
    bool failed;
} drawing;

static void begin_line(drawing *d, int depth, const char *kind, const char *name)
{
    kt_buffer_clear(&d->line);
    kt_buffer_printf(&d->line, "%*s%s%s %s: ", depth ? 3 * depth - 1 : 0, "", depth ? "-> " : "",
                     kind, name);
}

static void end_line(drawing *d)
{
    kt_output_escaped(kt_buffer_text(&d->line));
    kt_output_write("\n", 1);
    d->failed |= d->line.failed;
}

/* Whether the member has a sink on the channel, in use or not. */
/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static bool attached(const drawing *d, const kt_flow_member *member)
{
    if (!member->is_group)
        return d->flow->sinks[member->index].channel == d->channel;
    const kt_flow_group *group = &d->flow->groups[member->index];
    for (size_t i = 0; i < group->member_count; i++) {
        if (attached(d, &group->members[i]))
            return true;
    }
    return false;
}

/* `parent` is NULL at the top. */
/* NOLINTNEXTLINE(misc-no-recursion): as above */
static void draw_member(drawing *d, const kt_flow_member *member, const kt_flow_group *parent,
                        int depth)
{
    if (!attached(d, member))
        return;
    const kt_flow_group *group = member->is_group ? &d->flow->groups[member->index] : NULL;
    begin_line(d, depth, group ? "group" : "sink", kt_member_name(d->flow, member));
    if (group) {
        kt_describe_group(group, &d->line);
    } else {
        const kt_flow_sink *sink = &d->flow->sinks[member->index];
        kt_describe_part(&sink->type->component, &sink->part, &d->line);
    }
    if (parent && parent->processor == KT_PROCESSOR_FAILOVER) {
        kt_buffer_puts(&d->line, " (");
        kt_describe_rank(parent, (size_t)(member - parent->members), &d->line);
        kt_buffer_putc(&d->line, ')');
    }
    end_line(d);
    for (kt_member_role role = KT_ROLE_ACTIVE; group && role <= KT_ROLE_UNUSED; role++) {
        for (size_t i = 0; i < group->member_count; i++) {
            if (kt_role_of(group, i) == role)
                draw_member(d, &group->members[i], group, depth + 1);
        }
    }
}

static void draw_channel(drawing *d)
{
    const kt_flow *flow = d->flow;
    int depth = 0;
    for (size_t i = 0; i < flow->source_count; i++) {
        const kt_flow_source *source = &flow->sources[i];
        if (!kt_source_feeds(source, d->channel))
            continue;
        begin_line(d, 0, "source", source->part.name);
        kt_describe_source(source, &d->line);
        if (kt_is_conditional(source, d->channel)) {
            kt_buffer_puts(&d->line, " (");
            kt_describe_condition(source, d->channel, &d->line);
            kt_buffer_putc(&d->line, ')');
        }
        end_line(d);
        depth = 1;
    }
    const kt_flow_channel *channel = &flow->channels[d->channel];
    begin_line(d, depth, "channel", channel->part.name);
    kt_describe_part(&channel->type->component, &channel->part, &d->line);
    end_line(d);
    for (size_t i = 0; i < flow->group_count; i++) {
        const kt_flow_group *group = &flow->groups[i];
        kt_flow_member whole = {.is_group = true, .index = i};
        if (!group->nested)
            draw_member(d, group->implicit ? group->members : &whole, NULL, depth + 1);
    }
    kt_output_write("\n", 1);
}

kt_status kt_check_draw_text(const kt_flow *flow, kt_error *err)
{
    drawing d = {.flow = flow};
    for (; d.channel < flow->channel_count; d.channel++)
        draw_channel(&d);
    kt_buffer_free(&d.line);
    kt_output_printf("Agent %s would %s.\n", KT_SHOW(flow->agent),
                     flow->would_start ? "start" : "not start");
    return d.failed ? kt_fail_nomem(err) : KT_OK;
}
