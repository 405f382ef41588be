/* Completing a scenario with what the cluster knows. */
#include "base/error.h"
#include "base/text.h"
#include "tools/groups/scenario.h"

#include <stdlib.h>
#include <string.h>

/* Those that its members read; for a group without any, those that it has commits for. */
static kt_status adopt_topics(kt_scenario *scenario, kt_error *err)
{
    const kt_lag_sample *live = &scenario->live;
    const char *previous = "";
    for (size_t i = 0; i < live->row_count; i++) {
        const kt_lag_row *row = &live->rows[i];
        if (row->status == KT_ENOTFOUND || (live->group.member_count && !row->owner) ||
            strcmp(row->topic, previous) == 0)
            continue;
        previous = row->topic;
        kt_status rc = kt_scenario_add_topic(scenario, row->topic, 0, err);
        if (rc != KT_OK)
            return rc;
    }
    if (!scenario->topic_count)
        return kt_fail(err, KT_ENOTFOUND, "group '%s' reads no topic now; name one with --topic",
                       KT_SHOW(live->group.name));
    return KT_OK;
}

static kt_status adopt_members(kt_scenario *scenario, kt_error *err)
{
    const kt_group_description *group = &scenario->live.group;
    if (!group->member_count)
        return kt_fail(err, KT_ENOTFOUND, "group '%s' %s; say how many with --consumers N",
                       KT_SHOW(group->name),
                       group->members_hidden ? "uses a protocol that hides its members from kt"
                                             : "has no members");
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < group->member_count; i++) {
        const kt_group_member *member = &group->members[i];
        rc = kt_scenario_add_member(
            scenario, (kt_assignor_member){.id = member->id, .instance_id = member->instance_id},
            err);
    }
    return rc;
}

static kt_status look_up_counts(kt_scenario *scenario, const kt_groups_session *session,
                                kt_error *err)
{
    kt_topology cluster;
    kt_status rc = kt_client_metadata(session->client, NULL, session->timeout_ms, &cluster, err);
    for (size_t i = 0; rc == KT_OK && i < scenario->topic_count; i++) {
        kt_assignor_topic *topic = &scenario->topics[i];
        if (topic->partition_count)
            continue;
        const kt_topic_info *info = kt_topology_topic(&cluster, topic->name);
        if (info && info->partition_count > 0)
            topic->partition_count = (size_t)info->partition_count;
        else
            rc = kt_fail(err, KT_ENOTFOUND,
                         "the cluster shows no topic '%s'; give its partitions as --topic %s:COUNT",
                         KT_SHOW(topic->name), KT_SHOW(topic->name));
    }
    kt_topology_clear(&cluster);
    return rc;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const kt_assignor_topic *)a)->name, ((const kt_assignor_topic *)b)->name);
}

/* Orders and counts the topics, and gives all of them to members that named none. */
static kt_status settle(kt_scenario *scenario, kt_error *err)
{
    qsort(scenario->topics, scenario->topic_count, sizeof *scenario->topics, by_name);
    const char **all = kt_scenario_keep(scenario, calloc(scenario->topic_count + 1, sizeof *all));
    if (!all)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < scenario->topic_count; i++) {
        all[i] = scenario->topics[i].name;
        scenario->partition_count += scenario->topics[i].partition_count;
    }
    if (scenario->partition_count > KT_SCENARIO_MAX_PARTITIONS)
        return kt_fail(err, KT_EINVAL, "the topics have %zu partitions; a preview takes at most %d",
                       scenario->partition_count, KT_SCENARIO_MAX_PARTITIONS);
    for (size_t i = 0; i < scenario->member_count; i++) {
        kt_assignor_member *member = &scenario->members[i];
        if (!member->topics) {
            member->topics = all;
            member->topic_count = scenario->topic_count;
        }
    }
    return KT_OK;
}

static kt_status record_current(kt_scenario *scenario, kt_error *err)
{
    const kt_lag_sample *live = &scenario->live;
    int32_t *owners = scenario->current = calloc(scenario->partition_count + 1, sizeof *owners);
    if (!owners)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < scenario->partition_count; i++)
        owners[i] = -1;

    /* Rows and topics are both in order of name. */
    size_t r = 0;
    for (size_t t = 0; t < scenario->topic_count; t++) {
        const kt_assignor_topic *topic = &scenario->topics[t];
        for (; r < live->row_count && strcmp(live->rows[r].topic, topic->name) <= 0; r++) {
            const kt_lag_row *row = &live->rows[r];
            if (row->owner && (size_t)row->partition < topic->partition_count &&
                strcmp(row->topic, topic->name) == 0)
                owners[row->partition] = (int32_t)(row->owner - live->group.members);
        }
        owners += topic->partition_count;
    }
    return KT_OK;
}

kt_status kt_scenario_complete(kt_scenario *scenario, const kt_groups_session *session,
                               kt_error *err)
{
    bool live_members = !scenario->member_count;
    kt_status rc = KT_OK;
    if (session->group_count) {
        rc = kt_lag_sample_take(session, session->groups[0], &scenario->live, err);
        if (rc == KT_OK)
            rc = adopt_topics(scenario, err);
        if (rc == KT_OK && live_members)
            rc = adopt_members(scenario, err);
    }
    if (rc == KT_OK && kt_scenario_lacks_counts(scenario))
        rc = look_up_counts(scenario, session, err);
    if (rc == KT_OK)
        rc = settle(scenario, err);
    if (rc == KT_OK && live_members)
        rc = record_current(scenario, err);
    return rc;
}
