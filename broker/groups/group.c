/* A group's life, and the requests of those who are members already. */
#include "broker/groups/group.h"

#include "base/clock.h"
#include "broker/groups/rebalance.h"

#include <stdlib.h>
#include <string.h>

kt_group *kt_group_new(kt_group_host *host, const char *name)
{
    kt_group *group = malloc(sizeof *group);
    if (!group)
        return NULL;
    *group = (kt_group){
        .name = strdup(name), .host = host, .phase_ends_at = KT_NEVER, .wake_at = KT_NEVER};
    if (!group->name) {
        free(group);
        return NULL;
    }
    host->bytes += strlen(name);
    return group;
}

static void free_members(kt_name_map *members)
{
    for (size_t i = 0; i < members->count; i++)
        kt_member_free(members->items[i]);
    kt_name_map_free(members);
}

void kt_group_free(kt_group *group)
{
    if (!group)
        return;
    group->host->bytes -= group->bytes + strlen(group->name);
    free_members(&group->members);
    free_members(&group->pending);
    free(group->name);
    free(group->protocol_type);
    free(group->protocol);
    free(group);
}

const char *kt_group_state_name(kt_group_state state)
{
    static const char *const names[] = {
        [KT_GROUP_EMPTY] = "Empty",
        [KT_GROUP_PREPARING_REBALANCE] = "PreparingRebalance",
        [KT_GROUP_COMPLETING_REBALANCE] = "CompletingRebalance",
        [KT_GROUP_STABLE] = "Stable",
    };
    return names[state];
}

static int16_t identify_in_generation(const kt_group *group, const char *member_id,
                                      const char *instance_id, int32_t generation, kt_member **out)
{
    int16_t error = kt_group_identify(group, member_id, instance_id, out);
    if (!error && generation != group->generation)
        return KT_ERR_ILLEGAL_GENERATION;
    return error;
}

static void heard_from(kt_group *group, kt_member *member)
{
    if (!member->is_new)
        kt_group_keep_alive(group, member, member->session_timeout_ms);
}

static void hand_over_assignment(kt_group *group, kt_member *member, void *waiter)
{
    kt_bytes assignment = {member->assignment ? member->assignment : "", member->assignment_len};
    if (waiter)
        group->host->answer_sync(waiter, group, KT_ERR_NONE, assignment);
    member->waiting = false;
    member->waiter = NULL;
    heard_from(group, member);
}

/* Members that the leader leaves out get an empty assignment. */
static int16_t take_assignments(kt_group *group, const kt_sync_group_request *request)
{
    kt_group_clear_assignments(group);
    for (size_t i = 0; i < request->assignments.count; i++) {
        const kt_sync_group_request_assignment *given = &request->assignments.items[i];
        kt_member *member = kt_name_map_find(&group->members, given->member_id);
        if (!member)
            continue;
        if (!kt_group_has_room(group, given->assignment.len)) {
            group->host->report(group, request->member_id,
                                "was refused: its assignments are too large for the limits");
            return KT_ERR_POLICY_VIOLATION;
        }
        if (!kt_member_set_assignment(member, given->assignment))
            return KT_ERR_COORDINATOR_NOT_AVAILABLE;
        kt_group_recount(group, member);
    }
    return KT_ERR_NONE;
}

static void complete_rebalance(kt_group *group, const kt_sync_group_request *request)
{
    int16_t error = take_assignments(group, request);
    if (error) {
        kt_group_refuse_waiter(group, group->leader, error);
        kt_group_rebalance(group, NULL, NULL);
        return;
    }
    group->state = KT_GROUP_STABLE;
    group->host->settled(group);
    for (size_t i = 0; i < group->members.count; i++) {
        kt_member *member = group->members.items[i];
        if (member->waiting)
            hand_over_assignment(group, member, member->waiter);
    }
}

static bool contradicts(const char *claimed, const char *actual)
{
    return claimed && (!actual || strcmp(claimed, actual) != 0);
}

void kt_group_sync(kt_group *group, const kt_sync_group_request *request, void *waiter)
{
    kt_member *member;
    int16_t error = identify_in_generation(group, request->member_id, request->group_instance_id,
                                           request->generation_id, &member);
    if (!error && (contradicts(request->protocol_type, group->protocol_type) ||
                   contradicts(request->protocol_name, group->protocol)))
        error = KT_ERR_INCONSISTENT_GROUP_PROTOCOL;
    if (!error && group->state == KT_GROUP_PREPARING_REBALANCE)
        error = KT_ERR_REBALANCE_IN_PROGRESS;
    if (error) {
        group->host->answer_sync(waiter, group, error, kt_text(""));
        return;
    }

    member->owes_sync = false;
    if (group->state == KT_GROUP_STABLE) {
        hand_over_assignment(group, member, waiter);
        return;
    }
    kt_group_refuse_waiter(group, member, KT_ERR_REBALANCE_IN_PROGRESS); /* an earlier attempt */
    member->waiting = true;
    member->waiter = waiter;
    if (member == group->leader)
        complete_rebalance(group, request);
}

int16_t kt_group_heartbeat(kt_group *group, const kt_heartbeat_request *request)
{
    kt_member *member;
    int16_t error = identify_in_generation(group, request->member_id, request->group_instance_id,
                                           request->generation_id, &member);
    if (error)
        return error;
    heard_from(group, member);
    if (group->state == KT_GROUP_PREPARING_REBALANCE)
        return KT_ERR_REBALANCE_IN_PROGRESS;
    return KT_ERR_NONE;
}

static int16_t remove_leaver(kt_group *group, const char *member_id, const char *instance_id)
{
    kt_member *member = kt_name_map_find(&group->pending, member_id);
    if (member) {
        kt_group_discard(group, &group->pending, member);
        return KT_ERR_NONE;
    }
    /* An administrator removes a static member by its instance id alone. */
    if (!member_id[0] && (member = kt_group_find_instance(group, instance_id)))
        member_id = member->id;
    int16_t error = kt_group_identify(group, member_id, instance_id, &member);
    if (!error)
        kt_group_evict(group, member, "left");
    return error;
}

void kt_group_leave(kt_group *group, kt_leave_group_response_member *leavers, size_t count)
{
    size_t before = group->members.count;
    for (size_t i = 0; i < count; i++)
        leavers[i].error_code =
            remove_leaver(group, leavers[i].member_id, leavers[i].group_instance_id);
    if (group->members.count < before || group->state == KT_GROUP_PREPARING_REBALANCE)
        kt_group_rebalance(group, NULL, NULL);
}

int16_t kt_group_admit_commit(kt_group *group, const kt_offset_commit_request *request)
{
    int32_t generation = request->generation_id_or_member_epoch;
    if (generation < 0 && group->state == KT_GROUP_EMPTY)
        return KT_ERR_NONE;
    kt_member *member;
    int16_t error = identify_in_generation(group, request->member_id, request->group_instance_id,
                                           generation, &member);
    if (error)
        return error;
    if (group->state == KT_GROUP_COMPLETING_REBALANCE)
        return KT_ERR_REBALANCE_IN_PROGRESS;
    heard_from(group, member);
    return KT_ERR_NONE;
}
