/*
 * Sink groups. They claim their members in the order in which Flume visits them; then each is
 * settled, after the groups that it lists, and one that is dropped takes its members with it.
 */
#include "agent/config/hash_order.h"
#include "agent/config/processor_types.h"
#include "agent/config/sketch.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 8
};

static kt_hashed hashed(const kt_sketch *sketch, const char *name, void *item)
{
    return (kt_hashed){kt_name_hash(name, kt_setting_list_saved_as_utf8(&sketch->settings, name)),
                       item};
}

static void sort_parts(kt_sketch *sketch, kt_part **parts, size_t count)
{
    kt_hashed *order = kt_flow_got(sketch->flow, calloc(count + 1, sizeof *order));
    if (!order)
        return;
    for (size_t i = 0; i < count; i++)
        order[i] = hashed(sketch, parts[i]->name, parts[i]);
    kt_hash_order(order, count, false);
    for (size_t i = 0; i < count; i++)
        parts[i] = order[i].item;
    free(order);
}

static bool lies_within(const kt_part *inner, const kt_part *outer)
{
    while (inner && inner != outer)
        inner = inner->group;
    return inner != NULL;
}

/* Returns the member if another group has it already. */
static kt_part *claim(kt_sketch *sketch, kt_part *group, const char *name, kt_place place)
{
    kt_part *member = kt_sketch_part(sketch, KT_PART_SINK, kt_span_of(name));
    if (!member)
        member = kt_sketch_part(sketch, KT_PART_GROUP, kt_span_of(name));
    if (!member) {
        kt_part_find(sketch, group, KT_FINDING_WARNING, place,
                     "there is no sink %s, so the group runs without it; add it to %ssinks, or "
                     "correct the name",
                     KT_SHOW(name), sketch->prefix);
    } else if (lies_within(group, member)) {
        kt_part_find(sketch, group, KT_FINDING_FAULT, place,
                     "with %s it would contain itself; remove that from its sinks", KT_SHOW(name));
    } else if (member->group) {
        return member;
    } else {
        member->group = group;
        group->links[group->link_count++] = member;
    }
    return NULL;
}

static void list_members(const kt_part *group, kt_buffer *out)
{
    kt_buffer_clear(out);
    for (size_t i = 0; i < group->link_count; i++)
        kt_buffer_printf(out, "%s%s", i ? " " : "", group->links[i]->name);
}

static void report_loss(kt_sketch *sketch, kt_part *group, const kt_part *member, kt_place place)
{
    kt_buffer winner = {0}, loser = {0};
    list_members(member->group, &winner);
    list_members(group, &loser);
    kt_shown other = kt_show(kt_span_of(member->group->name));
    kt_part_find(sketch, group, KT_FINDING_WARNING, place,
                 "%s %s goes to group %s, which Flume visits first: %s has {%s} and %s is left "
                 "with {%s}; list it in one group only (a group may list other groups)",
                 kt_part_nouns[member->kind], KT_SHOW(member->name), other.text, other.text,
                 kt_buffer_text(&winner), KT_SHOW(group->name), kt_buffer_text(&loser));
    kt_flow_release(sketch->flow, &winner);
    kt_flow_release(sketch->flow, &loser);
}

static void claim_members(kt_sketch *sketch, kt_part *group)
{
    kt_names names = kt_sketch_names(sketch, group->prefix, "sinks");
    kt_hashed *order = kt_flow_got(sketch->flow, calloc(names.count + 1, sizeof *order));
    group->links = kt_flow_got(sketch->flow, calloc(names.count + 1, sizeof(kt_part *)));
    size_t count = order && group->links ? names.count : 0;
    for (size_t i = 0; i < count; i++)
        order[i] = hashed(sketch, names.items[i], names.items[i]);
    kt_hash_order(order, count, true);
    for (size_t i = 0; i < count; i++)
        order[i].item = claim(sketch, group, order[i].item, names.place);
    for (size_t i = 0; i < count; i++)
        if (order[i].item)
            report_loss(sketch, group, order[i].item, names.place);
    free(order);
    kt_names_free(&names);
}

static void drop_members(kt_part *group)
{
    for (size_t i = 0; i < group->link_count; i++) {
        group->links[i]->dropped = true;
        if (group->links[i]->kind == KT_PART_GROUP)
            drop_members(group->links[i]);
    }
}

static const kt_setting *priority_setting(const kt_sketch *sketch, const kt_part *group,
                                          const char *member)
{
    kt_buffer name = {0};
    kt_buffer_printf(&name, "processor.priority.%s", member);
    const kt_setting *setting =
        kt_setting_list_find(&sketch->settings, group->prefix, kt_buffer_text(&name));
    kt_flow_release(sketch->flow, &name);
    return setting;
}

static bool parse_priority(const kt_setting *setting, int64_t *out)
{
    kt_config_entry entry = {.name = setting->key, .value = setting->value};
    return kt_parse_int(kt_prop_uncommented(&entry, NULL), INT32_MIN, INT32_MAX, out);
}

bool kt_member_priority(const kt_sketch *sketch, const kt_part *member, kt_flow_member *out)
{
    const kt_setting *setting = priority_setting(sketch, member->group, member->name);
    if (setting)
        out->place = setting->place;
    return setting && parse_priority(setting, &out->priority);
}

static void check_priorities(kt_sketch *sketch, kt_part *group)
{
    const kt_prop_family *priorities = &((const kt_processor_conf *)group->conf)->priorities;
    kt_names listed = kt_sketch_names(sketch, group->prefix, "sinks");
    for (size_t i = 0; i < priorities->count; i++) {
        const char *name = priorities->items[i].name;
        const kt_setting *setting = priority_setting(sketch, group, name);
        bool is_listed = false;
        int64_t priority;
        for (size_t n = 0; n < listed.count; n++)
            is_listed |= strcmp(listed.items[n], name) == 0;
        if (!setting)
            continue;
        if (!is_listed)
            kt_part_find(sketch, group, KT_FINDING_WARNING, setting->place,
                         "the priority of %s is ignored; add it to the group's sinks, or correct "
                         "the name",
                         KT_SHOW(name));
        else if (!parse_priority(setting, &priority))
            kt_part_find(sketch, group, KT_FINDING_WARNING, setting->place,
                         "the priority of %s should be a whole number, not '%s'; it gets a "
                         "negative one, as in Flume",
                         KT_SHOW(name), KT_SHOW(setting->value));
        else if (!kt_parse_int(kt_span_of(setting->value), INT32_MIN, INT32_MAX, &priority))
            kt_part_find(sketch, group, KT_FINDING_WARNING, setting->place,
                         "ignored the comment after the priority; put it on its own line");
    }
    kt_names_free(&listed);
}

static void drop_lone_balancer(kt_sketch *sketch, kt_part *group, bool lost_a_sink)
{
    kt_shown only = kt_show(kt_span_of(group->links[0]->name));
    group->dropped = true;
    if (lost_a_sink)
        kt_part_find(sketch, group, KT_FINDING_NOTE, group->place,
                     "load_balance needs two sinks, so %s is left out too until another is put "
                     "right",
                     only.text);
    else
        kt_part_find(sketch, group, KT_FINDING_FAULT, group->place,
                     "load_balance needs two sinks and has only %s, which Flume would drop with "
                     "the group; add a sink, or remove the group",
                     only.text);
}

static void check_processor(kt_sketch *sketch, kt_part *group, bool lost_a_sink)
{
    kt_part_choose_type(sketch, group);
    kt_part_tidy(sketch, group, "processor.selector");
    if (!group->type || !kt_part_review(sketch, group, INT64_MAX))
        return;
    if (group->type == kt_processor_types[KT_PROCESSOR_FAILOVER]) {
        check_priorities(sketch, group);
        sort_parts(sketch, group->links, group->link_count); /* Flume moves them into a map */
    } else if (group->type == kt_processor_types[KT_PROCESSOR_DEFAULT] && group->link_count > 1) {
        kt_part_find(sketch, group, KT_FINDING_FAULT, group->place,
                     "the default processor takes one sink, not %zu; use failover or load_balance",
                     group->link_count);
    } else if (group->type == kt_processor_types[KT_PROCESSOR_LOAD_BALANCE] &&
               group->link_count == 1) {
        drop_lone_balancer(sketch, group, lost_a_sink);
    }
}

static void keep_sound_members(kt_part *group, bool also_unconfigured)
{
    size_t kept = 0;
    for (size_t i = 0; i < group->link_count; i++) {
        kt_part *member = group->links[i];
        if (!member->dropped || (also_unconfigured && member->fails_in_configure))
            group->links[kept++] = member;
    }
    group->link_count = kept;
}

static void settle(kt_sketch *sketch, kt_part *group, int depth)
{
    kt_place list = kt_part_place(sketch, group, "sinks");
    if (depth > DEEPEST) {
        kt_part_find(sketch, group, KT_FINDING_FAULT, list, "groups nest at most %d deep", DEEPEST);
        drop_members(group);
        return;
    }
    bool has_claimed = group->link_count > 0, lost_a_sink = false;
    for (size_t i = 0; i < group->link_count; i++) {
        if (group->links[i]->kind == KT_PART_GROUP)
            settle(sketch, group->links[i], depth + 1);
        else
            lost_a_sink |= group->links[i]->dropped;
        /* Flume has formed the group by the time that such a sink fails, and then gives up. */
        sketch->hopeless |= group->links[i]->fails_in_configure;
    }
    keep_sound_members(group, true);
    if (!group->link_count)
        kt_flow_find(sketch->flow, KT_FINDING_WARNING, list,
                     "No available sinks for sinkgroup: %s. Sinkgroup will be removed; %s, or "
                     "remove it from %ssinkgroups",
                     KT_SHOW(group->name),
                     has_claimed ? "put its members right" : "give it sinks of its own",
                     sketch->prefix);
    if (has_claimed)
        check_processor(sketch, group, lost_a_sink);
    keep_sound_members(group, false);
    group->dropped |= !group->link_count;
    if (group->dropped)
        drop_members(group);
}

void kt_sketch_resolve_groups(kt_sketch *sketch)
{
    kt_parts *groups = &sketch->parts[KT_PART_GROUP];
    kt_part **visited = kt_flow_got(sketch->flow, calloc(groups->count + 1, sizeof(kt_part *)));
    if (!visited)
        return;
    for (size_t i = 0; i < groups->count; i++)
        visited[i] = &groups->items[i];
    sort_parts(sketch, visited, groups->count);
    for (size_t i = 0; i < groups->count; i++)
        claim_members(sketch, visited[i]);
    for (size_t i = 0; i < groups->count; i++)
        if (!visited[i]->group)
            settle(sketch, visited[i], 1);
    free(visited);
}
