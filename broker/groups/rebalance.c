#include "broker/groups/rebalance.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static int64_t min_of(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

/* A deadline that moves later costs nothing: the tick comes early, and finds the next one. */
static void wake_by(kt_group *group, int64_t deadline)
{
    if (deadline < group->wake_at) {
        group->wake_at = deadline;
        group->host->schedule(group);
    }
}

static void end_phase_in(kt_group *group, int64_t delay_ms)
{
    group->phase_ends_at = group->host->now_ms() + delay_ms;
    wake_by(group, group->phase_ends_at);
}

void kt_group_keep_alive(kt_group *group, kt_member *member, int64_t timeout_ms)
{
    member->restored = false;
    member->expires_at = group->host->now_ms() + timeout_ms;
    wake_by(group, member->expires_at);
}

static int64_t rebalance_timeout_ms(const kt_group *group)
{
    int64_t longest = 0;
    for (size_t i = 0; i < group->members.count; i++) {
        const kt_member *member = group->members.items[i];
        if (member->rebalance_timeout_ms > longest)
            longest = member->rebalance_timeout_ms;
    }
    return longest;
}

void kt_group_refuse_waiter(kt_group *group, kt_member *member, int16_t error)
{
    if (!member->waiting)
        return;
    if (member->waiter && group->state == KT_GROUP_PREPARING_REBALANCE) {
        const char *id = error == KT_ERR_UNKNOWN_MEMBER_ID ? "" : member->id;
        kt_join_answer answer = {.error = error, .member_id = id};
        group->host->answer_join(member->waiter, group, &answer);
    } else if (member->waiter) {
        group->host->answer_sync(member->waiter, group, error, kt_text(""));
    }
    member->waiting = false;
    member->waiter = NULL;
    kt_group_keep_alive(group, member, member->session_timeout_ms);
}

void kt_group_welcome(const kt_group *group, const kt_member *member, void *waiter)
{
    kt_join_answer answer = {.member_id = member->id,
                             .leader_id = group->leader->id,
                             .lists_members = member == group->leader};
    group->host->answer_join(waiter, group, &answer);
}

void kt_group_evict(kt_group *group, kt_member *member, const char *why)
{
    group->host->report(group, member->id, why);
    kt_group_refuse_waiter(group, member, KT_ERR_UNKNOWN_MEMBER_ID);
    kt_group_discard(group, &group->members, member);
}

static void begin_generation(kt_group *group, kt_group_state state, char *protocol)
{
    group->generation = group->generation == INT32_MAX ? 1 : group->generation + 1;
    group->state = state;
    group->phase_ends_at = KT_NEVER;
    free(group->protocol);
    group->protocol = protocol;
}

/* False if no member has joined. */
static bool elect_leader(kt_group *group)
{
    for (size_t i = 0; !group->leader->waiting && i < group->members.count; i++) {
        kt_member *member = group->members.items[i];
        if (member->waiting)
            group->leader = member;
    }
    return group->leader->waiting;
}

static void complete_join(kt_group *group)
{
    enum {
        MIN_RETRY_MS = 100
    };
    group->initial_delay.active = false;
    for (size_t i = group->members.count; i-- > 0;) {
        kt_member *member = group->members.items[i];
        if (!member->waiting && !member->instance_id)
            kt_group_evict(group, member, "did not rejoin within the rebalance timeout");
    }
    if (group->members.count == 0) {
        begin_generation(group, KT_GROUP_EMPTY, NULL);
        group->emptied_at = group->host->epoch_ms();
        group->host->settled(group);
        return;
    }

    int64_t timeout_ms = rebalance_timeout_ms(group);
    char *protocol = elect_leader(group) ? strdup(kt_group_vote(group)) : NULL;
    if (!protocol) {
        /* Only absent static members are left: wait until they return or their sessions end. */
        end_phase_in(group, timeout_ms > MIN_RETRY_MS ? timeout_ms : MIN_RETRY_MS);
        return;
    }
    begin_generation(group, KT_GROUP_COMPLETING_REBALANCE, protocol);
    end_phase_in(group, timeout_ms);
    for (size_t i = 0; i < group->members.count; i++) {
        kt_member *member = group->members.items[i];
        if (member->waiter)
            kt_group_welcome(group, member, member->waiter);
        member->waiting = member->is_new = false;
        member->waiter = NULL;
        member->owes_sync = true;
        kt_group_keep_alive(group, member, member->session_timeout_ms);
    }
}

static void complete_join_if_all_joined(kt_group *group)
{
    if (group->state != KT_GROUP_PREPARING_REBALANCE || group->initial_delay.active ||
        group->pending.count > 0)
        return;
    for (size_t i = 0; i < group->members.count; i++) {
        const kt_member *member = group->members.items[i];
        if (!member->waiting)
            return;
    }
    complete_join(group);
}

/* The first rebalance waits for more members in rounds, for as long as each round brings one. */
static void extend_initial_delay(kt_group *group)
{
    int64_t delay_ms = min_of(group->host->initial_delay_ms, group->initial_delay.left_ms);
    group->initial_delay.left_ms -= delay_ms;
    group->initial_delay.saw_newcomer = false;
    end_phase_in(group, delay_ms);
}

static void prepare_rebalance(kt_group *group)
{
    for (size_t i = 0; i < group->members.count; i++)
        kt_group_refuse_waiter(group, group->members.items[i], KT_ERR_REBALANCE_IN_PROGRESS);
    if (group->state == KT_GROUP_COMPLETING_REBALANCE)
        kt_group_clear_assignments(group);

    bool is_first = group->state == KT_GROUP_EMPTY;
    group->state = KT_GROUP_PREPARING_REBALANCE;
    if (is_first) {
        group->initial_delay.active = true;
        group->initial_delay.left_ms = rebalance_timeout_ms(group);
        extend_initial_delay(group);
    } else {
        end_phase_in(group, rebalance_timeout_ms(group));
    }
}

void kt_group_rebalance(kt_group *group, kt_member *joiner, void *waiter)
{
    if (group->state != KT_GROUP_PREPARING_REBALANCE)
        prepare_rebalance(group);
    if (joiner) {
        joiner->waiting = true;
        joiner->waiter = waiter;
    }
    complete_join_if_all_joined(group);
}

void kt_group_drop_pending(kt_group *group, kt_member *pending)
{
    kt_group_discard(group, &group->pending, pending);
    complete_join_if_all_joined(group);
}

/* A member that waits cannot send heartbeats. A new one has a longer deadline that holds anyway. */
static int64_t session_deadline(const kt_member *member)
{
    return member->waiting && !member->is_new ? KT_NEVER : member->expires_at;
}

static void expire_sessions(kt_group *group, int64_t now)
{
    size_t before = group->members.count;
    for (size_t i = before; i-- > 0;)
        if (session_deadline(group->members.items[i]) <= now)
            kt_group_evict(group, group->members.items[i], "sent no heartbeat within its session");
    if (group->members.count < before)
        kt_group_rebalance(group, NULL, NULL);

    for (size_t i = group->pending.count; i-- > 0;)
        if (session_deadline(group->pending.items[i]) <= now)
            kt_group_drop_pending(group, group->pending.items[i]);
}

static void end_sync_phase(kt_group *group)
{
    size_t before = group->members.count;
    for (size_t i = before; i-- > 0;) {
        kt_member *member = group->members.items[i];
        if (member->owes_sync)
            kt_group_evict(group, member, "sent no SyncGroup within the rebalance timeout");
    }
    if (group->members.count < before)
        kt_group_rebalance(group, NULL, NULL);
}

static void end_phase(kt_group *group)
{
    group->phase_ends_at = KT_NEVER;
    if (group->state != KT_GROUP_PREPARING_REBALANCE)
        end_sync_phase(group);
    else if (group->initial_delay.active && group->initial_delay.saw_newcomer &&
             group->initial_delay.left_ms > 0)
        extend_initial_delay(group);
    else
        complete_join(group);
}

static int64_t first_deadline(const kt_name_map *members)
{
    int64_t first = KT_NEVER;
    for (size_t i = 0; i < members->count; i++)
        first = min_of(first, session_deadline(members->items[i]));
    return first;
}

void kt_group_tick(kt_group *group)
{
    int64_t now = group->host->now_ms();
    expire_sessions(group, now);
    if (group->phase_ends_at <= now)
        end_phase(group);

    int64_t sessions = min_of(first_deadline(&group->members), first_deadline(&group->pending));
    group->wake_at = KT_NEVER;
    wake_by(group, min_of(sessions, group->phase_ends_at));
}
