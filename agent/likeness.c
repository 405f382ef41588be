/* What one flow has in common with the next. Only names and settings count, not their order. */
#include "agent/parts.h"

#include <string.h>

static bool is_same(const kt_flow_part *a, const kt_flow_part *b)
{
    return strcmp(a->name, b->name) == 0 && strcmp(a->fingerprint, b->fingerprint) == 0;
}

static void share_channel(const kt_layout *now, kt_layout *next, size_t index)
{
    for (size_t i = 0; i < now->flow->channel_count; i++) {
        if (is_same(&now->flow->channels[i].part, &next->flow->channels[index].part))
            next->channels[index] = now->channels[i];
    }
}

static void share_source(const kt_layout *now, kt_layout *next, size_t index)
{
    const kt_flow_source *planned = &next->flow->sources[index];
    for (size_t i = 0; i < now->flow->source_count; i++) {
        kt_running_source *source = now->sources[i];
        bool same = source && !source->failed && is_same(&source->planned->part, &planned->part) &&
                    source->planned->channel_count == planned->channel_count;
        for (size_t j = 0; same && j < planned->channel_count; j++)
            same = source->channels[j] == next->channels[planned->channels[j]];
        if (same)
            next->sources[index] = source;
    }
}

static bool is_same_sink(const kt_layout *now, size_t was, const kt_layout *next, size_t is)
{
    const kt_flow_sink *a = &now->flow->sinks[was], *b = &next->flow->sinks[is];
    return is_same(&a->part, &b->part) && now->channels[a->channel] == next->channels[b->channel];
}

/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
static bool is_same_group(const kt_layout *now, size_t was, const kt_layout *next, size_t is)
{
    const kt_flow_group *a = &now->flow->groups[was], *b = &next->flow->groups[is];
    bool same = strcmp(a->name, b->name) == 0 && strcmp(a->fingerprint, b->fingerprint) == 0 &&
                a->nested == b->nested && a->member_count == b->member_count;
    for (size_t i = 0; same && i < a->member_count; i++) {
        const kt_flow_member *x = &a->members[i], *y = &b->members[i];
        same = x->is_group == y->is_group &&
               (x->is_group ? is_same_group(now, x->index, next, y->index)
                            : is_same_sink(now, x->index, next, y->index));
    }
    return same;
}

static void unshare_tls_parts(kt_layout *next)
{
    for (size_t i = 0; i < next->flow->source_count; i++) {
        if (next->flow->sources[i].part.uses_tls)
            next->sources[i] = NULL;
    }
    for (size_t i = 0; i < next->flow->sink_count; i++) {
        if (next->flow->sinks[i].part.uses_tls)
            next->groups[next->top_group[i]] = NULL;
    }
}

void kt_layout_share(const kt_layout *now, kt_layout *next, bool renew_tls)
{
    for (size_t i = 0; i < next->flow->channel_count; i++)
        share_channel(now, next, i);
    for (size_t i = 0; i < next->flow->source_count; i++)
        share_source(now, next, i);
    for (size_t i = 0; i < next->flow->group_count; i++) {
        for (size_t was = 0; was < now->flow->group_count; was++) {
            if (is_same_group(now, was, next, i))
                next->groups[i] = now->groups[was];
        }
    }
    if (renew_tls)
        unshare_tls_parts(next);
}

static size_t channel_named(const kt_flow *flow, const char *name)
{
    for (size_t i = 0; i < flow->channel_count; i++) {
        if (strcmp(flow->channels[i].part.name, name) == 0)
            return i;
    }
    return SIZE_MAX;
}

/*
 * A channel counts as renamed if those of its sinks that remain all take from one new channel.
 * Any other heir would send its events to sinks for which they were not meant.
 */
size_t kt_flow_heir(const kt_flow *now, size_t index, const kt_flow *next)
{
    size_t heir = channel_named(next, now->channels[index].part.name);
    if (heir != SIZE_MAX)
        return heir;
    for (const kt_flow_sink *was = now->sinks; was < now->sinks + now->sink_count; was++) {
        for (const kt_flow_sink *is = next->sinks; is < next->sinks + next->sink_count; is++) {
            if (was->channel != index || strcmp(was->part.name, is->part.name) != 0)
                continue;
            if ((heir != SIZE_MAX && heir != is->channel) ||
                channel_named(now, next->channels[is->channel].part.name) != SIZE_MAX)
                return SIZE_MAX;
            heir = is->channel;
        }
    }
    return heir;
}

bool kt_flow_abandons(const kt_flow *next, const kt_flow_channel *channel)
{
    const kt_channel_type *type = channel->type;
    if (!type->folder)
        return false;
    kt_buffer folder = {0}, other = {0};
    type->folder(channel->part.conf, &folder);
    bool found = false;
    for (size_t i = 0; !found && i < next->channel_count; i++) {
        if (next->channels[i].type != type)
            continue;
        kt_buffer_clear(&other);
        type->folder(next->channels[i].part.conf, &other);
        found = strcmp(kt_buffer_text(&folder), kt_buffer_text(&other)) == 0;
    }
    kt_buffer_free(&other);
    kt_buffer_free(&folder);
    return !found;
}
