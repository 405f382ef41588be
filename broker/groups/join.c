/* JoinGroup: admitting new members, and recognising those that return. */
#include "broker/groups/rebalance.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_VERSION_WITH_ID_REQUIRED = 4,
    FIRST_VERSION_WITH_SKIP_ASSIGNMENT = 9,
    NEW_MEMBER_TIMEOUT_MS = 5 * 60 * 1000, /* clears out joins whose client gave up long ago */
    MAX_ID_PREFIX = 1024,
    ID_SIZE = MAX_ID_PREFIX + sizeof "-00000000-0000-0000-0000-000000000000",
};

/* "<instance or client id>-<UUID>", as in Kafka. */
static void make_member_id(const kt_group *group, const kt_join *join, char id[ID_SIZE])
{
    const char *prefix = join->body->group_instance_id;
    if (!prefix)
        prefix = join->client_id;
    char *next = stpcpy(id, strlen(prefix) <= MAX_ID_PREFIX ? prefix : "member");
    kt_uuid random = group->host->random_id();
    for (size_t i = 0; i < sizeof random.bytes; i++) {
        if (i == 0 || i == 4 || i == 6 || i == 8 || i == 10)
            *next++ = '-';
        next += snprintf(next, sizeof "00", "%02x", random.bytes[i]);
    }
}

static void refuse(const kt_group *group, const kt_join *join, int16_t error, const char *member_id)
{
    group->host->answer_join(join->waiter, group,
                             &(kt_join_answer){.error = error, .member_id = member_id});
}

static bool shares_a_protocol(const kt_group *group, const kt_join_group_request *body)
{
    if (group->members.count == 0)
        return body->protocol_type[0] && body->protocols.count > 0;
    if (strcmp(group->protocol_type, body->protocol_type) != 0)
        return false;
    for (size_t i = 0; i < body->protocols.count; i++)
        if (kt_group_all_offer(group, body->protocols.items[i].name))
            return true;
    return false;
}

static bool has_room_for(const kt_group *group, const kt_member *known, const kt_join *join)
{
    size_t wanted = kt_protocols_size(join->body->protocols.items, join->body->protocols.count);
    size_t held = known ? kt_protocols_size(known->protocols, known->protocol_count) : 0;
    return kt_group_has_room(group, wanted > held ? wanted - held : 0);
}

/* `known` is the member that the request comes from or replaces, if any. */
static int16_t check_join(const kt_group *group, const kt_member *known, const kt_join *join)
{
    bool is_first_call = !known && !join->body->member_id[0];
    if ((!known && group->members.count >= group->host->max_members) ||
        (is_first_call && group->pending.count >= KT_MAX_GROUP_MEMBERS))
        return KT_ERR_GROUP_MAX_SIZE_REACHED;
    if (join->body->protocols.count > KT_MAX_MEMBER_PROTOCOLS ||
        !has_room_for(group, known, join)) {
        group->host->report(group, join->client_id,
                            "was refused: its protocols are too many or too large for the limits");
        return KT_ERR_POLICY_VIOLATION;
    }
    return shares_a_protocol(group, join->body) ? KT_ERR_NONE : KT_ERR_INCONSISTENT_GROUP_PROTOCOL;
}

static bool take_settings(kt_member *member, const kt_join *join)
{
    const kt_join_group_request *body = join->body;
    if (!kt_member_set_protocols(member, body->protocols.items, body->protocols.count))
        return false;
    member->session_timeout_ms = body->session_timeout_ms;
    member->rebalance_timeout_ms =
        join->version == 0 ? body->session_timeout_ms : body->rebalance_timeout_ms;
    return true;
}

static kt_member *new_member(const kt_join *join, const char *id)
{
    kt_member *member =
        kt_member_new(id, join->body->group_instance_id, join->client_id, join->client_host);
    if (member && take_settings(member, join))
        return member;
    kt_member_free(member);
    return NULL;
}

/* The functions below return an error to answer with, or none once the waiter is taken care of. */

static int16_t add_pending(kt_group *group, const kt_join *join, const char *id)
{
    kt_member *pending = kt_member_new(id, NULL, NULL, NULL);
    if (!pending || !kt_name_map_add(&group->pending, pending)) {
        kt_member_free(pending);
        return KT_ERR_COORDINATOR_NOT_AVAILABLE;
    }
    kt_group_recount(group, pending);
    kt_group_keep_alive(group, pending, join->body->session_timeout_ms);
    refuse(group, join, KT_ERR_MEMBER_ID_REQUIRED, id);
    return KT_ERR_NONE;
}

static int16_t add_member(kt_group *group, const kt_join *join, const char *id)
{
    char *protocol_type = strdup(join->body->protocol_type);
    kt_member *member = new_member(join, id);
    if (!protocol_type || !member || !kt_name_map_add(&group->members, member)) {
        free(protocol_type);
        kt_member_free(member);
        return KT_ERR_COORDINATOR_NOT_AVAILABLE;
    }
    kt_member *pending = kt_name_map_find(&group->pending, id);
    if (pending)
        kt_group_discard(group, &group->pending, pending);
    free(group->protocol_type);
    group->protocol_type = protocol_type;
    if (!group->leader)
        group->leader = member;
    group->initial_delay.saw_newcomer = true;
    member->is_new = true;
    kt_group_recount(group, member);
    kt_group_keep_alive(group, member, NEW_MEMBER_TIMEOUT_MS);
    kt_group_rebalance(group, member, join->waiter);
    return KT_ERR_NONE;
}

/*
 * A returning leader must not compute an assignment, which a Stable group would ignore. Clients
 * too old to be told so are given the id of their former self as the leader's.
 */
static void welcome_back(kt_group *group, const kt_member *member, const kt_join *join,
                         const char *former_id)
{
    kt_join_answer answer = {.member_id = member->id, .leader_id = group->leader->id};
    if (member == group->leader && join->version >= FIRST_VERSION_WITH_SKIP_ASSIGNMENT)
        answer.lists_members = answer.skip_assignment = true;
    else if (member == group->leader)
        answer.leader_id = former_id;
    group->host->settled(group);
    group->host->answer_join(join->waiter, group, &answer);
}

static int16_t replace_instance(kt_group *group, kt_member *former, const kt_join *join,
                                const char *id)
{
    char former_id[ID_SIZE];
    snprintf(former_id, sizeof former_id, "%s", former->id);
    kt_member *member = new_member(join, id);
    kt_bytes assignment = {former->assignment, former->assignment_len};
    if (!member || !kt_member_set_assignment(member, assignment) ||
        !kt_name_map_add(&group->members, member)) {
        kt_member_free(member);
        return KT_ERR_COORDINATOR_NOT_AVAILABLE;
    }
    if (group->leader == former)
        group->leader = member;
    kt_group_refuse_waiter(group, former, KT_ERR_FENCED_INSTANCE_ID);
    kt_group_discard(group, &group->members, former);
    kt_group_recount(group, member);
    kt_group_keep_alive(group, member, member->session_timeout_ms);

    if (group->state == KT_GROUP_STABLE && strcmp(kt_group_vote(group), group->protocol) == 0)
        welcome_back(group, member, join, former_id);
    else
        kt_group_rebalance(group, member, join->waiter);
    return KT_ERR_NONE;
}

static int16_t join_without_id(kt_group *group, const kt_join *join)
{
    const char *instance_id = join->body->group_instance_id;
    kt_member *former = kt_group_find_instance(group, instance_id);
    int16_t error = check_join(group, former, join);
    if (error)
        return error;

    char id[ID_SIZE];
    make_member_id(group, join, id);
    if (former)
        return replace_instance(group, former, join, id);
    if (!instance_id && join->version >= FIRST_VERSION_WITH_ID_REQUIRED)
        return add_pending(group, join, id);
    return add_member(group, join, id);
}

static int16_t rejoin(kt_group *group, kt_member *member, const kt_join *join)
{
    const kt_join_group_request *body = join->body;
    /* An unchanged member has merely lost its answer, but a Stable leader wants to reassign. */
    bool may_repeat = group->state == KT_GROUP_COMPLETING_REBALANCE ||
                      (group->state == KT_GROUP_STABLE && member != group->leader);
    if (may_repeat &&
        kt_member_has_protocols(member, body->protocols.items, body->protocols.count)) {
        kt_group_welcome(group, member, join->waiter);
        return KT_ERR_NONE;
    }
    if (!take_settings(member, join))
        return KT_ERR_COORDINATOR_NOT_AVAILABLE;
    kt_group_recount(group, member);
    kt_group_refuse_waiter(group, member, KT_ERR_REBALANCE_IN_PROGRESS);
    if (member->is_new)
        kt_group_keep_alive(group, member, NEW_MEMBER_TIMEOUT_MS);
    kt_group_rebalance(group, member, join->waiter);
    return KT_ERR_NONE;
}

static int16_t join_with_id(kt_group *group, const kt_join *join)
{
    const kt_join_group_request *body = join->body;
    kt_member *member = kt_name_map_find(&group->members, body->member_id);
    kt_member *pending = kt_name_map_find(&group->pending, body->member_id);
    int16_t error = check_join(group, member, join);
    if (error == KT_ERR_GROUP_MAX_SIZE_REACHED && pending)
        kt_group_drop_pending(group, pending);
    if (error)
        return error;
    if (pending && !body->group_instance_id)
        return add_member(group, join, body->member_id);
    error = kt_group_identify(group, body->member_id, body->group_instance_id, &member);
    if (error)
        return error;
    return rejoin(group, member, join);
}

void kt_group_join(kt_group *group, const kt_join *join)
{
    const char *id = join->body->member_id;
    int16_t error = (id[0] ? join_with_id : join_without_id)(group, join);
    if (error)
        refuse(group, join, error, error == KT_ERR_GROUP_MAX_SIZE_REACHED ? "" : id);
}
