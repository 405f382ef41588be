/* The steps from files to a sketch, and from its sound parts to the flow. */
#include "agent/config/processor_types.h"
#include "agent/config/sketch.h"
#include "base/error.h"
#include "base/file.h"
#include "base/properties.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *new_array(kt_flow *flow, size_t count, size_t size)
{
    return kt_flow_got(flow, calloc(count + 1, size));
}

static kt_flow_part flow_part(const kt_part *part)
{
    return (kt_flow_part){part->name, part->place, part->conf, part->fingerprint, part->uses_tls};
}

static void emit_source(kt_flow *flow, const kt_part *part)
{
    kt_flow_source *source = &flow->sources[flow->source_count++];
    *source = (kt_flow_source){.part = flow_part(part), .type = (const kt_source_type *)part->type};
    source->channels = new_array(flow, part->link_count, sizeof *source->channels);
    for (size_t i = 0; source->channels && i < part->link_count; i++)
        source->channels[source->channel_count++] = part->links[i]->index;
    source->interceptors = part->chain;
    source->interceptor_count = part->chain_length;
    kt_source_emit_routes(flow->private_->sketch, part, source);
}

static void emit_group(kt_flow *flow, const kt_part *part)
{
    const kt_processor_conf *conf = part->conf;
    kt_flow_group *group = &flow->groups[flow->group_count++];
    *group = (kt_flow_group){.name = part->name,
                             .place = part->place,
                             .fingerprint = part->fingerprint,
                             .nested = part->group != NULL,
                             .max_penalty_ms = conf->max_penalty_ms,
                             .selector = conf->selector,
                             .selector_properties = conf->selector_properties,
                             .backoff = conf->backoff,
                             .max_timeout_ms = conf->max_timeout_ms};
    while (kt_processor_types[group->processor] != part->type)
        group->processor++;
    group->members = new_array(flow, part->link_count, sizeof *group->members);
    int64_t assigned = 0;
    for (size_t i = 0; group->members && i < part->link_count; i++) {
        const kt_part *link = part->links[i];
        kt_flow_member member = {.is_group = link->kind == KT_PART_GROUP, .index = link->index};
        if (group->processor == KT_PROCESSOR_FAILOVER &&
            !kt_member_priority(flow->private_->sketch, link, &member))
            member.priority = --assigned;
        group->members[group->member_count++] = member;
    }
}

static void emit_implicit_group(kt_flow *flow, const kt_part *sink)
{
    kt_flow_member *member = new_array(flow, 1, sizeof *member);
    if (!member)
        return;
    member->index = sink->index;
    flow->groups[flow->group_count++] = (kt_flow_group){.name = sink->name,
                                                        .place = sink->place,
                                                        .fingerprint = "",
                                                        .implicit = true,
                                                        .members = member,
                                                        .member_count = 1};
}

static const char *dropped_user(const kt_parts *users, const kt_part *channel)
{
    for (const kt_part *user = users->items; user != users->items + users->count; user++)
        for (size_t i = 0; user->dropped && i < user->link_count; i++)
            if (user->links[i] == channel)
                return user->name;
    return NULL;
}

static void emit_channel(kt_flow *flow, const kt_part *part)
{
    const kt_parts *parts = flow->private_->sketch->parts;
    flow->channels[flow->channel_count++] =
        (kt_flow_channel){.part = flow_part(part),
                          .type = (const kt_channel_type *)part->type,
                          .lost_source = dropped_user(&parts[KT_PART_SOURCE], part),
                          .lost_sink = dropped_user(&parts[KT_PART_SINK], part)};
}

static void emit_part(kt_flow *flow, const kt_part *part)
{
    if (part->kind == KT_PART_CHANNEL)
        emit_channel(flow, part);
    else if (part->kind == KT_PART_SOURCE)
        emit_source(flow, part);
    else if (part->kind == KT_PART_SINK)
        flow->sinks[flow->sink_count++] = (kt_flow_sink){
            flow_part(part), (const kt_sink_type *)part->type, part->links[0]->index};
    else
        emit_group(flow, part);
}

static void emit(kt_flow *flow, kt_parts *parts)
{
    const kt_parts *sinks = &parts[KT_PART_SINK];
    flow->channels = new_array(flow, parts[KT_PART_CHANNEL].count, sizeof *flow->channels);
    flow->sources = new_array(flow, parts[KT_PART_SOURCE].count, sizeof *flow->sources);
    flow->sinks = new_array(flow, sinks->count, sizeof *flow->sinks);
    flow->groups = new_array(flow, parts[KT_PART_GROUP].count + sinks->count, sizeof *flow->groups);
    if (flow->private_->out_of_memory)
        return;
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++) {
        for (size_t i = 0, next = 0; i < parts[kind].count; i++)
            if (!parts[kind].items[i].dropped)
                parts[kind].items[i].index = next++;
        for (size_t i = 0; i < parts[kind].count; i++)
            if (!parts[kind].items[i].dropped)
                emit_part(flow, &parts[kind].items[i]);
    }
    for (size_t i = 0; i < sinks->count; i++)
        if (!sinks->items[i].dropped && !sinks->items[i].group)
            emit_implicit_group(flow, &sinks->items[i]);
}

static void note_utf8(kt_sketch *sketch)
{
    for (size_t i = 0; i < sketch->settings.count; i++) {
        const kt_setting *setting = &sketch->settings.items[i];
        if (kt_setting_under(setting, sketch->prefix) &&
            kt_setting_list_saved_as_utf8(&sketch->settings, setting->value)) {
            kt_flow_find(sketch->flow, KT_FINDING_NOTE, setting->place,
                         "%s: this file is read as UTF-8, where Flume would see ISO-8859-1; "
                         "\\uXXXX means the same to both",
                         KT_SHOW(setting->key));
            return;
        }
    }
}

static void decide(kt_sketch *sketch, bool lenient)
{
    kt_flow *flow = sketch->flow;
    bool faulty = false;
    for (size_t i = 0; i < flow->finding_count; i++)
        faulty |= flow->findings[i].level == KT_FINDING_FAULT;
    bool runs = !sketch->hopeless && flow->channel_count;
    flow->would_start = runs && !sketch->shares_folder && (lenient || !faulty);
    if (lenient && !runs)
        kt_flow_find(flow, KT_FINDING_NOTE, KT_NOWHERE,
                     "Flume would run nothing of this configuration, so --lenient does not either");
}

static void resolve(kt_sketch *sketch, const kt_flow_request *request)
{
    kt_parts *parts = sketch->parts;
    sketch->definitions = (kt_definitions){request->definitions, request->definition_count};
    note_utf8(sketch);
    kt_setting_list_substitute(&sketch->settings, sketch->prefix, request);
    kt_sketch_list_parts(sketch);
    if (!parts[KT_PART_CHANNEL].count && !parts[KT_PART_SOURCE].count && !parts[KT_PART_SINK].count)
        kt_sketch_report_absent_agent(sketch);
    kt_sketch_correct_keys(sketch);
    kt_sketch_resolve_parts(sketch);
    kt_sketch_resolve_groups(sketch);
    kt_sketch_drop_idle_channels(sketch);
    kt_sketch_refuse_shared_folders(sketch);
    kt_sketch_report_strays(sketch);
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++)
        for (size_t i = 0; i < parts[kind].count; i++)
            kt_part_take_fingerprint(sketch, &parts[kind].items[i]);
    emit(sketch->flow, parts);
    decide(sketch, request->lenient);
}

static kt_flow *new_flow(const kt_flow_request *request)
{
    kt_flow *flow = calloc(1, sizeof *flow);
    if (!flow || !(flow->private_ = calloc(1, sizeof *flow->private_))) {
        free(flow);
        return NULL;
    }
    struct kt_flow_private *own = flow->private_;
    own->self = flow;
    flow->agent = kt_flow_got(flow, strdup(request->agent));
    own->files = new_array(flow, request->file_count, sizeof *own->files);
    for (size_t i = 0; own->files && i < request->file_count; i++)
        own->files[own->file_count++] = kt_flow_got(flow, strdup(request->files[i]));
    if ((own->sketch = new_array(flow, 0, sizeof *own->sketch))) {
        own->sketch->flow = own->sketch->settings.flow = flow;
        if (asprintf(&own->sketch->prefix, "%s.", request->agent) < 0)
            own->sketch->prefix = kt_flow_got(flow, NULL);
    }
    if (!own->out_of_memory)
        return flow;
    kt_flow_free(flow);
    return NULL;
}

static kt_status read_file(kt_sketch *sketch, const char *file, const kt_span *text, kt_error *err)
{
    if (text)
        return kt_setting_list_parse(&sketch->settings, file, *text, err);
    kt_buffer raw = {0};
    kt_status rc = kt_file_read(file, KT_PROPERTIES_MAX_BYTES, &raw, err);
    if (rc == KT_OK)
        rc = kt_setting_list_parse(&sketch->settings, file, (kt_span){raw.data, raw.len}, err);
    kt_buffer_free(&raw);
    return rc;
}

kt_status kt_flow_load(const kt_flow_request *request, kt_flow **out, kt_error *err)
{
    *out = NULL;
    kt_flow *flow = new_flow(request);
    if (!flow)
        return kt_fail_nomem(err);
    struct kt_flow_private *own = flow->private_;
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < own->file_count; i++)
        rc = read_file(own->sketch, own->files[i], request->texts ? &request->texts[i] : NULL, err);
    if (rc == KT_OK)
        resolve(own->sketch, request);
    kt_setting_list_free(&own->sketch->settings);
    if (rc == KT_OK && own->out_of_memory)
        rc = kt_fail_nomem(err);
    if (rc == KT_OK)
        *out = flow;
    else
        kt_flow_free(flow);
    return rc;
}

static void free_part(kt_part *part)
{
    if (part->conf)
        kt_props_free(part->type->props, part->conf);
    free(part->conf);
    free(part->resource);
    free(part->fingerprint);
    free(part->links);
    free(part->prefix);
}

static void free_parts(kt_parts *parts)
{
    for (size_t i = 0; i < parts->count; i++)
        free_part(&parts->items[i]);
    free(parts->items);
    kt_names_free(&parts->names);
}

static void free_routing(kt_part *source)
{
    free_parts(&source->interceptors);
    free(source->chain);
    if (source->selector)
        free_part(source->selector);
    free(source->selector);
    for (size_t i = 0; i < source->route_count; i++)
        free(source->routes[i].targets);
    free(source->routes);
}

static void free_sketch(kt_sketch *sketch)
{
    if (!sketch)
        return;
    for (size_t i = 0; i < sketch->parts[KT_PART_SOURCE].count; i++)
        free_routing(&sketch->parts[KT_PART_SOURCE].items[i]);
    for (kt_part_kind kind = 0; kind < KT_PART_KINDS; kind++)
        free_parts(&sketch->parts[kind]);
    free(sketch->prefix);
    free(sketch);
}

static void free_flow(kt_flow *flow)
{
    for (size_t i = 0; i < flow->source_count; i++)
        free(flow->sources[i].channels);
    for (size_t i = 0; i < flow->group_count; i++)
        free(flow->groups[i].members);
    for (size_t i = 0; i < flow->finding_count; i++)
        free(flow->findings[i].text);
    for (size_t i = 0; i < flow->private_->file_count; i++)
        free(flow->private_->files[i]);
    free_sketch(flow->private_->sketch);
    free(flow->private_->files);
    free(flow->private_);
    free(flow->channels);
    free(flow->sources);
    free(flow->sinks);
    free(flow->groups);
    free(flow->findings);
    free(flow->agent);
    free(flow);
}

const kt_flow *kt_flow_hold(const kt_flow *flow)
{
    flow->private_->other_holds++;
    return flow;
}

void kt_flow_free(const kt_flow *flow)
{
    if (flow && flow->private_->other_holds-- == 0)
        free_flow(flow->private_->self);
}
