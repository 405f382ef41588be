#include "partitioner/roster.h"

#include "base/error.h"
#include "base/sized.h"
#include "base/text.h"
#include "partitioner/java_string.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    const kt_roster_topic *left = a, *right = b;
    return kt_java_compare(left->given.name, right->given.name);
}

static int by_id(const void *a, const void *b)
{
    const kt_roster_member *left = a, *right = b;
    return kt_java_compare(left->given.id, right->given.id);
}

static int by_instance_then_id(const void *a, const void *b)
{
    const char *left = ((const kt_roster_member *)a)->given.instance_id;
    const char *right = ((const kt_roster_member *)b)->given.instance_id;
    if (left && right)
        return kt_java_compare(left, right);
    if (left || right)
        return left ? -1 : 1;
    return by_id(a, b);
}

/* Sorts, and returns an item that has an equal, if any does. */
static const void *sort_distinct(void *items, size_t count, size_t size,
                                 int (*compare)(const void *, const void *))
{
    qsort(items, count, size, compare);
    for (size_t i = 1; i < count; i++) {
        const char *item = (const char *)items + i * size;
        if (compare(item - size, item) == 0)
            return item;
    }
    return NULL;
}

static kt_status take_topics(kt_roster *roster, const kt_assignor_group *group, kt_error *err)
{
    for (size_t i = 0; i < roster->topic_count; i++) {
        kt_roster_topic *topic = &roster->topics[i];
        kt_status rc = kt_sized_copy(
            &topic->given, sizeof topic->given, (const char *)group->topics + i * group->topic_size,
            group->topic_size, KT_SIZE_THROUGH(kt_assignor_topic, partition_count),
            "kt_assignor_topic", err);
        if (rc != KT_OK)
            return rc;
        if (!topic->given.name)
            return kt_fail(err, KT_EINVAL, "topic %zu has no name", i);
        if (topic->given.partition_count > INT32_MAX - roster->partition_count)
            return kt_fail(err, KT_EINVAL, "topic '%s' takes the group past %d partitions",
                           KT_SHOW(topic->given.name), INT32_MAX);
        topic->first = roster->partition_count;
        roster->partition_count += topic->given.partition_count;
    }
    const kt_roster_topic *twin =
        sort_distinct(roster->topics, roster->topic_count, sizeof *twin, by_name);
    if (twin)
        return kt_fail(err, KT_EINVAL, "topic '%s' is given twice", KT_SHOW(twin->given.name));
    return KT_OK;
}

static kt_status take_members(kt_roster *roster, const kt_assignor_group *group, bool static_first,
                              kt_error *err)
{
    for (size_t i = 0; i < roster->member_count; i++) {
        kt_roster_member *member = &roster->members[i];
        kt_status rc = kt_sized_copy(
            &member->given, sizeof member->given,
            (const char *)group->members + i * group->member_size, group->member_size,
            KT_SIZE_THROUGH(kt_assignor_member, topic_count), "kt_assignor_member", err);
        if (rc != KT_OK)
            return rc;
        if (!member->given.id)
            return kt_fail(err, KT_EINVAL, "member %zu has no id", i);
        member->index = (int32_t)i;
    }
    const kt_roster_member *twin =
        sort_distinct(roster->members, roster->member_count, sizeof *twin, by_id);
    if (twin)
        return kt_fail(err, KT_EINVAL, "member '%s' is given twice", KT_SHOW(twin->given.id));
    if (!static_first)
        return KT_OK;
    twin = sort_distinct(roster->members, roster->member_count, sizeof *twin, by_instance_then_id);
    if (twin)
        return kt_fail(err, KT_EINVAL, "two members have the instance id '%s'",
                       KT_SHOW(twin->given.instance_id));
    return KT_OK;
}

static kt_status subscribe(kt_roster *roster, size_t place, kt_error *err)
{
    const kt_assignor_member *member = &roster->members[place].given;
    for (size_t i = 0; i < member->topic_count; i++) {
        if (!member->topics || !member->topics[i])
            return kt_fail(err, KT_EINVAL, "topic %zu of member '%s' has no name", i,
                           KT_SHOW(member->id));
        kt_roster_topic key = {.given.name = member->topics[i]};
        kt_roster_topic *topic =
            bsearch(&key, roster->topics, roster->topic_count, sizeof key, by_name);
        if (!topic)
            continue;
        size_t count = topic->subscriber_count;
        if (count && topic->subscribers[count - 1] == place)
            continue;
        if (!kt_array_reserve(&topic->subscribers, &topic->subscriber_capacity, count + 1,
                              sizeof *topic->subscribers))
            return kt_fail_nomem(err);
        topic->subscribers[topic->subscriber_count++] = place;
    }
    return KT_OK;
}

kt_status kt_roster_build(kt_roster *roster, const kt_assignor_group *group, bool static_first,
                          kt_error *err)
{
    *roster = (kt_roster){0};
    if ((group->topic_count && !group->topics) || (group->member_count && !group->members))
        return kt_fail(err, KT_EINVAL, "kt_assignor_group has a count for an array that is NULL");
    if (group->topic_count > INT32_MAX || group->member_count > INT32_MAX)
        return kt_fail(err, KT_EINVAL, "a group has at most %d topics or members", INT32_MAX);
    roster->topics = calloc(group->topic_count + 1, sizeof *roster->topics);
    roster->members = calloc(group->member_count + 1, sizeof *roster->members);
    if (!roster->topics || !roster->members)
        return kt_fail_nomem(err);
    roster->topic_count = group->topic_count;
    roster->member_count = group->member_count;

    kt_status rc = take_topics(roster, group, err);
    if (rc == KT_OK)
        rc = take_members(roster, group, static_first, err);
    for (size_t place = 0; rc == KT_OK && place < roster->member_count; place++)
        rc = subscribe(roster, place, err);
    return rc;
}

void kt_roster_free(kt_roster *roster)
{
    for (size_t i = 0; i < roster->topic_count; i++)
        free(roster->topics[i].subscribers);
    free(roster->topics);
    free(roster->members);
}
