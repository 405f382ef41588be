/* Channels, then the sources and sinks that are attached to them. */
#include "agent/config/sketch.h"

#include <stdlib.h>
#include <string.h>

static void link_channel(kt_sketch *sketch, kt_part *part, const char *name, kt_place place,
                         kt_finding_level if_unlisted)
{
    kt_part *channel = kt_sketch_part(sketch, KT_PART_CHANNEL, kt_span_of(name));
    if (!channel) {
        kt_part_find(sketch, part, if_unlisted, place,
                     "there is no channel %s; add it to %schannels, or correct the name",
                     KT_SHOW(name), sketch->prefix);
        return;
    }
    channel->named = true;
    if (channel->dropped)
        kt_part_find(sketch, part, KT_FINDING_NOTE, place,
                     "it cannot use channel %s until that is put right", KT_SHOW(name));
    else
        part->links[part->link_count++] = channel;
}

static void link_channels(kt_sketch *sketch, kt_part *part)
{
    bool is_sink = part->kind == KT_PART_SINK;
    const char *property = is_sink ? "channel" : "channels";
    kt_names names = kt_sketch_names(sketch, part->prefix, property);
    bool any_listed = false;
    for (size_t i = 0; i < names.count; i++)
        any_listed |= kt_sketch_part(sketch, KT_PART_CHANNEL, kt_span_of(names.items[i])) != NULL;
    part->links = kt_flow_got(sketch->flow, calloc(names.count + 1, sizeof(kt_part *)));
    for (size_t i = 0; part->links && i < names.count; i++)
        link_channel(sketch, part, names.items[i], names.place,
                     any_listed ? KT_FINDING_WARNING : KT_FINDING_FAULT);
    if (!names.count)
        kt_part_find(sketch, part, KT_FINDING_FAULT, part->place, "it has no channel; set %s%s",
                     KT_SHOW(part->prefix), property);
    else if (is_sink && names.count > 1)
        kt_part_find(sketch, part, KT_FINDING_FAULT, names.place,
                     "a sink has one channel; add a sink for each of the others");
    part->dropped |= !part->link_count;
    kt_names_free(&names);
}

static int64_t transaction_capacity(const kt_part *part)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < part->link_count; i++) {
        const kt_part *channel = part->links[i];
        const kt_channel_type *type = (const kt_channel_type *)channel->type;
        int64_t capacity = type->limits(channel->conf).transaction_capacity;
        least = capacity < least ? capacity : least;
    }
    return least;
}

static void resolve_part(kt_sketch *sketch, kt_part *part)
{
    kt_part_choose_type(sketch, part);
    if (part->kind != KT_PART_CHANNEL)
        link_channels(sketch, part);
    if (part->kind == KT_PART_SOURCE) {
        kt_source_resolve_interceptors(sketch, part);
        kt_source_resolve_routes(sketch, part);
        kt_part_tidy(sketch, part, "filegroups");
    }
    bool was_sound = !part->dropped;
    if (part->type && !kt_part_review(sketch, part, transaction_capacity(part)))
        part->fails_in_configure = was_sound;
}

void kt_sketch_resolve_parts(kt_sketch *sketch)
{
    for (kt_part_kind kind = KT_PART_CHANNEL; kind <= KT_PART_SINK; kind++)
        for (size_t i = 0; i < sketch->parts[kind].count; i++)
            resolve_part(sketch, &sketch->parts[kind].items[i]);
}

static bool is_attached(const kt_sketch *sketch, const kt_part *channel)
{
    for (kt_part_kind kind = KT_PART_SOURCE; kind <= KT_PART_SINK; kind++) {
        for (size_t i = 0; i < sketch->parts[kind].count; i++) {
            const kt_part *part = &sketch->parts[kind].items[i];
            for (size_t link = 0; !part->dropped && link < part->link_count; link++)
                if (part->links[link] == channel)
                    return true;
        }
    }
    return false;
}

void kt_sketch_drop_idle_channels(kt_sketch *sketch)
{
    for (size_t i = 0; i < sketch->parts[KT_PART_CHANNEL].count; i++) {
        kt_part *channel = &sketch->parts[KT_PART_CHANNEL].items[i];
        if (!channel->named && !channel->dropped)
            kt_part_find(sketch, channel, KT_FINDING_FAULT, channel->place,
                         "no source or sink uses it; attach one, or remove it from %schannels",
                         sketch->prefix);
        channel->dropped |= !is_attached(sketch, channel);
    }
}

/* Not even --lenient runs these: one channel would deliver the other's stored events. */
void kt_sketch_refuse_shared_folders(kt_sketch *sketch)
{
    kt_parts *channels = &sketch->parts[KT_PART_CHANNEL];
    kt_buffer *folders = kt_flow_got(sketch->flow, calloc(channels->count + 1, sizeof *folders));
    for (size_t i = 0; folders && i < channels->count; i++) {
        kt_part *channel = &channels->items[i];
        const kt_channel_type *type = (const kt_channel_type *)channel->type;
        if (channel->dropped || !type->folder)
            continue;
        type->folder(channel->conf, &folders[i]);
        const char *folder = kt_buffer_text(&folders[i]);
        size_t first = 0;
        while (first < i && strcmp(kt_buffer_text(&folders[first]), folder) != 0)
            first++;
        if (first == i || !*folder)
            continue;
        /* It stays in the flow, as its sources and sinks do. */
        kt_flow_find(sketch->flow, KT_FINDING_FAULT, kt_part_place(sketch, channel, "dataDirs"),
                     "channel %s: %s is in use by channel %s; give each its own dataDirs",
                     KT_SHOW(channel->name), KT_SHOW(folder), KT_SHOW(channels->items[first].name));
        sketch->shares_folder = true;
    }
    for (size_t i = 0; folders && i < channels->count; i++)
        kt_flow_release(sketch->flow, &folders[i]);
    free(folders);
}
