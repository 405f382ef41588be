/* DescribeGroups: states and members. An unknown group is Dead. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

#include <string.h>

/* With no ACLs, all that applies: read, delete, describe, describe configs and alter configs. */
enum {
    GROUP_OPERATIONS = 1 << 3 | 1 << 6 | 1 << 8 | 1 << 10 | 1 << 11
};

static void describe_member(const kt_group *group, const kt_member *member,
                            kt_describe_groups_response_member *out)
{
    out->member_id = member->id;
    out->group_instance_id = member->instance_id;
    out->client_id = member->client_id;
    out->client_host = member->client_host;
    if (group->state == KT_GROUP_STABLE)
        out->member_metadata = kt_member_find_protocol(member, group->protocol)->metadata;
    if (member->assignment)
        out->member_assignment = (kt_bytes){member->assignment, member->assignment_len};
}

/* Returns about how many bytes that adds to the response. */
static size_t describe(kt_arena *arena, const kt_group *group,
                       kt_describe_groups_response_group *out)
{
    out->group_state = kt_group_state_name(group->state);
    if (group->protocol_type)
        out->protocol_type = group->protocol_type;
    if (group->state == KT_GROUP_STABLE)
        out->protocol_data = group->protocol;
    kt_items_alloc(arena, &out->members, group->members.count);
    for (size_t i = 0; i < out->members.count; i++)
        describe_member(group, group->members.items[i], &out->members.items[i]);
    return group->bytes + strlen(out->protocol_type);
}

void kt_handle_describe_groups(kt_request *request)
{
    const kt_describe_groups_request *body = request->body;
    kt_describe_groups_response *response = request->response;
    size_t bytes = 0;
    kt_items_alloc(request->arena, &response->groups, body->groups.count);
    for (size_t i = 0; i < response->groups.count; i++) {
        kt_describe_groups_response_group *out = &response->groups.items[i];
        out->group_id = body->groups.items[i];
        out->group_state = "Dead";
        if (body->include_authorized_operations)
            out->authorized_operations = GROUP_OPERATIONS;
        const kt_group *group = kt_coordinator_find(request->broker->coordinator, out->group_id);
        if (group && (bytes += describe(request->arena, group, out)) > KT_MAX_GROUP_ANSWER_BYTES) {
            kt_request_disconnect(request, "describing these groups takes over %zu bytes",
                                  KT_MAX_GROUP_ANSWER_BYTES);
            return;
        }
    }
    kt_request_reply(request);
}
