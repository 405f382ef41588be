/* The flow for Graphviz. Nodes are numbered, so names from the file appear only inside labels. */
#include "base/error.h"
#include "tools/agent/check_parts.h"
#include "tools/common/output.h"

typedef struct {
    const kt_flow *flow;
    kt_buffer words;
    kt_buffer printable;
    bool failed;
} graph;

static void write_escaped(graph *g, const char *text)
{
    kt_span span = kt_span_of(text);
    kt_buffer_clear(&g->printable);
    kt_append_printable(&g->printable, span.at, span.len);
    for (const char *at = kt_buffer_text(&g->printable); *at; at++) {
        if (*at == '"' || *at == '\\')
            kt_output_write("\\", 1);
        kt_output_write(at, 1);
        if (*at == '&') /* Graphviz reads entities in every label */
            kt_output_printf("amp;");
    }
    g->failed |= g->printable.failed;
}

/* Writes the words gathered so far, and forgets them. */
static void write_words(graph *g)
{
    write_escaped(g, kt_buffer_text(&g->words));
    g->failed |= g->words.failed;
    kt_buffer_clear(&g->words);
}

static void write_node(graph *g, const char *kind, size_t index, const char *shape,
                       const char *name)
{
    kt_output_printf("  %s%zu [shape=%s, label=\"", kind, index, shape);
    write_escaped(g, name);
    kt_output_printf("\\n");
    write_words(g);
    kt_output_printf("\"];\n");
}

static void write_feed(graph *g, size_t index, size_t channel)
{
    const kt_flow_source *source = &g->flow->sources[index];
    if (!kt_source_feeds(source, channel))
        return;
    kt_output_printf("  source%zu -> channel%zu", index, channel);
    if (kt_is_conditional(source, channel)) {
        kt_output_printf(" [style=%s, label=\"",
                         kt_source_requires(source, channel) ? "solid" : "dashed");
        kt_describe_condition(source, channel, &g->words);
        write_words(g);
        kt_output_printf("\"]");
    }
    kt_output_printf(";\n");
}

static void write_parts(graph *g)
{
    const kt_flow *flow = g->flow;
    for (size_t i = 0; i < flow->source_count; i++) {
        const kt_flow_source *source = &flow->sources[i];
        kt_describe_source(source, &g->words);
        write_node(g, "source", i, "ellipse", source->part.name);
        for (size_t j = 0; j < source->channel_count; j++)
            write_feed(g, i, source->channels[j]);
    }
    for (size_t i = 0; i < flow->channel_count; i++) {
        const kt_flow_channel *channel = &flow->channels[i];
        kt_describe_part(&channel->type->component, &channel->part, &g->words);
        write_node(g, "channel", i, "cylinder", channel->part.name);
    }
    for (size_t i = 0; i < flow->sink_count; i++) {
        const kt_flow_sink *sink = &flow->sinks[i];
        kt_describe_part(&sink->type->component, &sink->part, &g->words);
        write_node(g, "sink", i, "box", sink->part.name);
    }
}

static void write_membership(graph *g, size_t index, size_t position)
{
    static const char *const styles[] = {
        [KT_ROLE_ACTIVE] = "solid", [KT_ROLE_STANDBY] = "dashed", [KT_ROLE_UNUSED] = "dotted"};
    const kt_flow_group *group = &g->flow->groups[index];
    const kt_flow_member *member = &group->members[position];
    kt_output_printf("  group%zu -> %s%zu", index, member->is_group ? "group" : "sink",
                     member->index);
    if (group->processor == KT_PROCESSOR_FAILOVER) {
        kt_output_printf(" [style=%s, label=\"", styles[kt_role_of(group, position)]);
        kt_describe_rank(group, position, &g->words);
        write_words(g);
        kt_output_printf("\"]");
    }
    kt_output_printf(";\n");
}

static void write_group(graph *g, size_t index)
{
    const kt_flow_group *group = &g->flow->groups[index];
    if (group->implicit) {
        size_t sink = group->members[0].index;
        kt_output_printf("  channel%zu -> sink%zu;\n", g->flow->sinks[sink].channel, sink);
        return;
    }
    kt_describe_group(group, &g->words);
    write_node(g, "group", index, "hexagon", group->name);
    for (size_t i = 0; i < g->flow->channel_count; i++) {
        if (kt_group_drains(g->flow, index, i))
            kt_output_printf("  channel%zu -> group%zu;\n", i, index);
    }
    for (size_t i = 0; i < group->member_count; i++)
        write_membership(g, index, i);
}

kt_status kt_check_draw_dot(const kt_flow *flow, kt_error *err)
{
    graph g = {.flow = flow};
    kt_output_printf("digraph flow {\n  rankdir=LR;\n");
    write_parts(&g);
    for (size_t i = 0; i < flow->group_count; i++)
        write_group(&g, i);
    kt_output_printf("}\n");
    kt_buffer_free(&g.words);
    kt_buffer_free(&g.printable);
    return g.failed ? kt_fail_nomem(err) : KT_OK;
}
