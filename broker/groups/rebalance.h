/* The changes of state that requests and deadlines cause. Private to the state machine. */
#pragma once

#include "broker/groups/member.h"

/* Gives the member `timeout_ms` from now to be heard from again. */
void kt_group_keep_alive(kt_group *group, kt_member *member, int64_t timeout_ms);

/* Answers the member's JoinGroup or SyncGroup with an error, if it waits for either. */
void kt_group_refuse_waiter(kt_group *group, kt_member *member, int16_t error);

/* Answers a JoinGroup with the current generation. */
void kt_group_welcome(const kt_group *group, const kt_member *member, void *waiter);

/* Removes a member; `why` completes "member X ...". Follow with kt_group_rebalance. */
void kt_group_evict(kt_group *group, kt_member *member, const char *why);

/*
 * Enters PreparingRebalance if need be, counts `joiner` (may be NULL) as having joined, and starts
 * the next generation if nobody else is awaited.
 */
void kt_group_rebalance(kt_group *group, kt_member *joiner, void *waiter);

/* Forgets a pending member, for whom a rebalance may have been waiting. */
void kt_group_drop_pending(kt_group *group, kt_member *pending);
