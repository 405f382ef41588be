#include "broker/groups/retention.h"

#include "protocol/subscription.h"

#include <string.h>

static bool add_topic(kt_subscriptions *out, const char *topic)
{
    if (kt_name_map_find(&out->topics, topic))
        return true;
    char **item = kt_arena_alloc(&out->arena, 1, sizeof *item);
    return item && (*item = kt_arena_strdup(&out->arena, topic)) &&
           kt_name_map_add(&out->topics, item);
}

static bool add_member(kt_subscriptions *out, const kt_group *group, const kt_member *member)
{
    enum {
        MAX_TOPICS = 100000
    };
    /* During a rebalance, a member need not offer the last generation's protocol. */
    const kt_member_protocol *protocol =
        group->protocol ? kt_member_find_protocol(member, group->protocol) : NULL;
    if (!protocol)
        protocol = &member->protocols[0];

    kt_subscription_reader reader;
    kt_subscription_open(&reader, protocol->metadata);
    kt_arena scratch = {0};
    bool added = true;
    for (const char *topic; added && (topic = kt_subscription_next(&reader, &scratch));)
        added = out->topics.count < MAX_TOPICS && add_topic(out, topic);
    kt_arena_free(&scratch);
    return added && !reader.in.failed;
}

void kt_subscriptions_of(const kt_group *group, kt_subscriptions *out)
{
    *out = (kt_subscriptions){0};
    for (size_t i = 0; i < group->members.count && !out->unknown; i++)
        out->unknown = strcmp(group->protocol_type, KT_CONSUMER_PROTOCOL_TYPE) != 0 ||
                       !add_member(out, group, group->members.items[i]);
}

bool kt_subscriptions_include(const kt_subscriptions *subscriptions, const char *topic)
{
    return subscriptions->unknown || kt_name_map_find(&subscriptions->topics, topic);
}

void kt_subscriptions_free(kt_subscriptions *subscriptions)
{
    kt_name_map_free(&subscriptions->topics);
    kt_arena_free(&subscriptions->arena);
}

static bool has_expired(const kt_group *group, const kt_committed *offset, int64_t retention_ms,
                        int64_t epoch_ms)
{
    if (offset->expires_at >= 0)
        return offset->expires_at <= epoch_ms;
    int64_t cutoff = epoch_ms - retention_ms;
    return offset->committed_at <= cutoff &&
           (group->state != KT_GROUP_EMPTY || group->emptied_at <= cutoff);
}

bool kt_expire_offsets(const kt_group *group, int64_t retention_ms, int64_t epoch_ms,
                       kt_change *change)
{
    if (group->state != KT_GROUP_EMPTY && group->state != KT_GROUP_STABLE)
        return false;
    kt_subscriptions subscriptions;
    kt_subscriptions_of(group, &subscriptions);
    bool keeps_any = false;
    for (size_t i = 0; change->group && i < change->group->topics.count; i++) {
        const kt_stored_topic *topic = change->group->topics.items[i];
        bool in_use = kt_subscriptions_include(&subscriptions, topic->name);
        for (size_t j = 0; j < topic->count; j++) {
            if (!in_use && has_expired(group, &topic->offsets[j], retention_ms, epoch_ms))
                kt_change_forget(change, topic, topic->offsets[j].partition);
            else
                keeps_any = true;
        }
    }
    kt_subscriptions_free(&subscriptions);
    return !keeps_any && group->state == KT_GROUP_EMPTY && group->pending.count == 0;
}
