/* Which of a group's offsets are still needed. */
#pragma once

#include "broker/groups/group.h"
#include "broker/groups/offset_table.h"

#define KT_CONSUMER_PROTOCOL_TYPE "consumer"

/* The topics that a group's members read. */
typedef struct {
    kt_arena arena;
    kt_name_map topics;
    bool unknown; /* they are not consumers, or cannot be understood: any topic may be in use */
} kt_subscriptions;

void kt_subscriptions_of(const kt_group *group, kt_subscriptions *out);
bool kt_subscriptions_include(const kt_subscriptions *subscriptions, const char *topic);
void kt_subscriptions_free(kt_subscriptions *subscriptions);

/*
 * Adds to `change`, begun for this group, the removal of every expired offset. True if that leaves
 * the group with no offsets and no members.
 */
bool kt_expire_offsets(const kt_group *group, int64_t retention_ms, int64_t epoch_ms,
                       kt_change *change);
