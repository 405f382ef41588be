#include "tools/groups/scenario.h"

#include "base/error.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void *kt_scenario_keep(kt_scenario *scenario, void *block)
{
    if (!block || !kt_array_reserve(&scenario->blocks, &scenario->block_capacity,
                                    scenario->block_count + 1, sizeof block)) {
        free(block);
        return NULL;
    }
    return scenario->blocks[scenario->block_count++] = block;
}

kt_status kt_scenario_add_topic(kt_scenario *scenario, const char *name, size_t partition_count,
                                kt_error *err)
{
    for (size_t i = 0; i < scenario->topic_count; i++) {
        kt_assignor_topic *known = &scenario->topics[i];
        if (strcmp(known->name, name) != 0)
            continue;
        if (!known->partition_count)
            known->partition_count = partition_count;
        if (partition_count && partition_count != known->partition_count)
            return kt_fail(err, KT_EINVAL, "topic '%s' is given both %zu and %zu partitions",
                           KT_SHOW(name), known->partition_count, partition_count);
        return KT_OK;
    }
    if (scenario->topic_count == KT_SCENARIO_MAX_TOPICS)
        return kt_fail(err, KT_EINVAL, "a preview takes at most %d topics", KT_SCENARIO_MAX_TOPICS);
    if (!kt_array_reserve(&scenario->topics, &scenario->topic_capacity, scenario->topic_count + 1,
                          sizeof *scenario->topics))
        return kt_fail_nomem(err);
    scenario->topics[scenario->topic_count++] = (kt_assignor_topic){name, partition_count};
    return KT_OK;
}

kt_status kt_scenario_add_member(kt_scenario *scenario, kt_assignor_member member, kt_error *err)
{
    if (scenario->member_count == KT_SCENARIO_MAX_MEMBERS)
        return kt_fail(err, KT_EINVAL, "a preview takes at most %d members",
                       KT_SCENARIO_MAX_MEMBERS);
    if (!kt_array_reserve(&scenario->members, &scenario->member_capacity,
                          scenario->member_count + 1, sizeof member))
        return kt_fail_nomem(err);
    scenario->members[scenario->member_count++] = member;
    return KT_OK;
}

/* NAME[:COUNT] */
static kt_status parse_topic(kt_scenario *scenario, kt_span text, const char **name, kt_error *err)
{
    char *copy = kt_scenario_keep(scenario, kt_span_dup(text));
    if (!copy)
        return kt_fail_nomem(err);
    *name = copy;
    int64_t count = 0;
    char *colon = strchr(copy, ':');
    if (colon) {
        *colon = '\0';
        if (!kt_parse_int(kt_span_of(colon + 1), 1, KT_SCENARIO_MAX_PARTITIONS, &count))
            return kt_fail(err, KT_EINVAL, "expected NAME or NAME:COUNT, with 1 to %d partitions",
                           KT_SCENARIO_MAX_PARTITIONS);
    }
    kt_status rc = kt_topic_name_check(copy, err);
    return rc == KT_OK ? kt_scenario_add_topic(scenario, copy, (size_t)count, err) : rc;
}

static kt_status parse_subscription(kt_scenario *scenario, kt_span list, kt_assignor_member *member,
                                    kt_error *err)
{
    const char **names = kt_scenario_keep(scenario, calloc(list.len / 2 + 1, sizeof *names));
    if (!names)
        return kt_fail_nomem(err);
    member->topics = names;
    for (kt_span item; kt_list_next(&list, ',', &item);) {
        kt_status rc = parse_topic(scenario, item, &names[member->topic_count++], err);
        if (rc != KT_OK)
            return rc;
    }
    return member->topic_count ? KT_OK : kt_fail(err, KT_EINVAL, "expected topics after the '='");
}

/* NAME[=TOPIC,...] */
static kt_status parse_member(kt_scenario *scenario, const char *text, kt_error *err)
{
    size_t len = strcspn(text, "=");
    if (!len)
        return kt_fail(err, KT_EINVAL, "expected NAME or NAME=TOPIC,...");
    if (memchr(text, ',', len))
        return kt_fail(err, KT_EINVAL, "repeat --member for each member");
    kt_assignor_member member = {.id = kt_scenario_keep(scenario, strndup(text, len))};
    if (!member.id)
        return kt_fail_nomem(err);
    kt_status rc = KT_OK;
    if (text[len])
        rc = parse_subscription(scenario, kt_span_of(text + len + 1), &member, err);
    return rc == KT_OK ? kt_scenario_add_member(scenario, member, err) : rc;
}

/* The numbers have one length, so that the assignors' order of them is the obvious one. */
static kt_status invent_members(kt_scenario *scenario, int64_t count, kt_error *err)
{
    int digits = snprintf(NULL, 0, "%lld", (long long)count);
    kt_status rc = KT_OK;
    for (int i = 1; rc == KT_OK && i <= count; i++) {
        char *id;
        if (asprintf(&id, "consumer-%0*d", digits, i) < 0 || !kt_scenario_keep(scenario, id))
            return kt_fail_nomem(err);
        rc = kt_scenario_add_member(scenario, (kt_assignor_member){.id = id}, err);
    }
    return rc;
}

kt_status kt_scenario_parse(kt_scenario *scenario, const kt_groups_request *request, kt_error *err)
{
    kt_status rc;
    for (size_t i = 0; i < request->topics.count; i++) {
        const char *text = request->topics.items[i], *name;
        if ((rc = parse_topic(scenario, kt_span_of(text), &name, err)) != KT_OK)
            return kt_wrap(err, rc, "--topic '%s'", KT_SHOW(text));
    }
    for (size_t i = 0; i < request->preview_members.count; i++) {
        const char *text = request->preview_members.items[i];
        if ((rc = parse_member(scenario, text, err)) != KT_OK)
            return kt_wrap(err, rc, "--member '%s'", KT_SHOW(text));
    }
    if (request->consumers > 0 && (rc = invent_members(scenario, request->consumers, err)) != KT_OK)
        return rc;

    if (request->groups.count > 1)
        return kt_fail(err, KT_EINVAL, "--preview-assignment takes one --group");
    if (!request->groups.count && !scenario->member_count)
        return kt_fail(err, KT_EINVAL, "name the members with --consumers, --member or --group");
    if (!request->groups.count && !scenario->topic_count)
        return kt_fail(err, KT_EINVAL, "name the topics with --topic NAME[:COUNT] or --group");
    return KT_OK;
}

bool kt_scenario_lacks_counts(const kt_scenario *scenario)
{
    for (size_t i = 0; i < scenario->topic_count; i++) {
        if (!scenario->topics[i].partition_count)
            return true;
    }
    return false;
}

void kt_scenario_free(kt_scenario *scenario)
{
    for (size_t i = 0; i < scenario->block_count; i++)
        free(scenario->blocks[i]);
    free(scenario->blocks);
    free(scenario->topics);
    free(scenario->members);
    free(scenario->current);
    kt_lag_sample_clear(&scenario->live);
}
