#include <kt/assignor.h>

#include "base/error.h"
#include "base/sized.h"
#include "partitioner/java_string.h"
#include "partitioner/roster.h"

#include <stdio.h>
#include <stdlib.h>

/* A partition on its way to being dealt. */
typedef struct {
    const kt_roster_topic *topic;
    int32_t partition;
    int32_t hash;
} card;

static void assign_ranges(const kt_roster *roster, const kt_roster_topic *topic, int32_t *owners)
{
    size_t partitions = topic->given.partition_count, takers = topic->subscriber_count;
    int32_t *next = owners + topic->first;
    for (size_t i = 0; i < takers; i++) {
        size_t share = partitions / takers + (i < partitions % takers);
        while (share--)
            *next++ = roster->members[topic->subscribers[i]].index;
    }
}

/* The first subscriber at or after `cursor`, going round. */
static size_t next_subscriber(const kt_roster_topic *topic, size_t cursor)
{
    size_t low = 0, high = topic->subscriber_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (topic->subscribers[middle] < cursor)
            low = middle + 1;
        else
            high = middle;
    }
    return topic->subscribers[low < topic->subscriber_count ? low : 0];
}

static int32_t scala_hash(kt_assignor assignor, const char *topic, int32_t partition)
{
    bool brackets = assignor == KT_ASSIGNOR_ROUNDROBIN_0_11;
    char tail[16];
    snprintf(tail, sizeof tail, brackets ? ",%d]" : "-%d", partition);
    return (int32_t)kt_java_hash(kt_java_hash(brackets ? '[' : 0, topic), tail);
}

/* Scala left equal hashes in the order of a hash map; here they go by topic and partition. */
static int by_hash(const void *a, const void *b)
{
    const card *left = a, *right = b;
    if (left->hash != right->hash)
        return left->hash < right->hash ? -1 : 1;
    if (left->topic != right->topic)
        return left->topic < right->topic ? -1 : 1;
    return left->partition - right->partition;
}

static kt_status deal(const kt_roster *roster, kt_assignor assignor, int32_t *owners, kt_error *err)
{
    bool hashed = assignor != KT_ASSIGNOR_ROUNDROBIN;
    card *deck = calloc(roster->partition_count + 1, sizeof *deck);
    if (!deck)
        return kt_fail_nomem(err);
    size_t count = 0;
    for (size_t t = 0; t < roster->topic_count; t++) {
        const kt_roster_topic *topic = &roster->topics[t];
        if (!topic->subscriber_count)
            continue;
        for (int32_t p = 0; p < (int32_t)topic->given.partition_count; p++)
            deck[count++] =
                (card){topic, p, hashed ? scala_hash(assignor, topic->given.name, p) : 0};
    }
    if (hashed)
        qsort(deck, count, sizeof *deck, by_hash);

    for (size_t i = 0, cursor = 0; i < count; i++, cursor++) {
        cursor = next_subscriber(deck[i].topic, cursor);
        owners[deck[i].topic->first + (size_t)deck[i].partition] = roster->members[cursor].index;
    }
    free(deck);
    return KT_OK;
}

static kt_status assign(const kt_roster *roster, kt_assignor assignor, int32_t *owners,
                        size_t owner_count, kt_error *err)
{
    if (owner_count != roster->partition_count)
        return kt_fail(err, KT_EINVAL, "owner_count is %zu, but the topics have %zu partitions",
                       owner_count, roster->partition_count);
    if (!owner_count)
        return KT_OK;
    for (size_t i = 0; i < owner_count; i++)
        owners[i] = -1;
    if (assignor != KT_ASSIGNOR_RANGE)
        return deal(roster, assignor, owners, err);
    for (size_t t = 0; t < roster->topic_count; t++)
        assign_ranges(roster, &roster->topics[t], owners);
    return KT_OK;
}

kt_status kt_assign(kt_assignor assignor, const kt_assignor_group *group, int32_t *owners,
                    size_t owner_count, kt_error *err)
{
    if (!group || (owner_count && !owners))
        return kt_fail(err, KT_EINVAL, "kt_assign needs a group, and room for the owners");
    if ((unsigned)assignor > KT_ASSIGNOR_ROUNDROBIN_1_1)
        return kt_fail(err, KT_EINVAL, "libkt %s has no assignor %d", KT_VERSION, (int)assignor);
    kt_assignor_group layout;
    kt_status rc =
        kt_sized_copy(&layout, sizeof layout, group, group->size,
                      KT_SIZE_THROUGH(kt_assignor_group, member_size), "kt_assignor_group", err);
    if (rc != KT_OK)
        return rc;

    /* The Scala consumer had no static members. */
    bool static_first = assignor == KT_ASSIGNOR_RANGE || assignor == KT_ASSIGNOR_ROUNDROBIN;
    kt_roster roster;
    if ((rc = kt_roster_build(&roster, &layout, static_first, err)) == KT_OK)
        rc = assign(&roster, assignor, owners, owner_count, err);
    kt_roster_free(&roster);
    return rc;
}
