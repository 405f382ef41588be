/* JoinGroup: waits until the group's next generation begins. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"
#include "broker/settings.h"

static void list_members(kt_request *request, const kt_group *group)
{
    kt_join_group_response *response = request->response;
    kt_items_alloc(request->arena, &response->members, group->members.count);
    for (size_t i = 0; i < response->members.count; i++) {
        const kt_member *member = group->members.items[i];
        response->members.items[i] = (kt_join_group_response_member){
            .member_id = member->id,
            .group_instance_id = member->instance_id,
            .metadata = kt_member_find_protocol(member, group->protocol)->metadata};
    }
}

void kt_answer_join_group(void *waiter, const kt_group *group, const kt_join_answer *answer)
{
    kt_request *request = waiter;
    kt_join_group_response *response = request->response;
    response->error_code = answer->error;
    response->member_id = answer->member_id;
    response->protocol_name = NULL;
    if (!answer->error) {
        response->generation_id = group->generation;
        response->protocol_type = group->protocol_type;
        response->protocol_name = group->protocol;
        response->leader = answer->leader_id;
        response->skip_assignment = answer->skip_assignment;
        if (answer->lists_members)
            list_members(request, group);
    }
    kt_request_reply(request);
}

static int16_t find_group(const kt_request *request, kt_group **group)
{
    const kt_join_group_request *body = request->body;
    const kt_broker *broker = request->broker;
    if (!body->group_id[0])
        return KT_ERR_INVALID_GROUP_ID;
    if (body->session_timeout_ms < broker->settings->group_min_session_timeout_ms ||
        body->session_timeout_ms > broker->settings->group_max_session_timeout_ms)
        return KT_ERR_INVALID_SESSION_TIMEOUT;
    if (!body->member_id[0])
        return kt_coordinator_find_or_create(broker->coordinator, body->group_id, group);
    *group = kt_coordinator_find(broker->coordinator, body->group_id);
    return *group ? KT_ERR_NONE : KT_ERR_UNKNOWN_MEMBER_ID;
}

void kt_handle_join_group(kt_request *request)
{
    const kt_join_group_request *body = request->body;
    kt_group *group;
    int16_t error = find_group(request, &group);
    if (error) {
        kt_answer_join_group(request, NULL,
                             &(kt_join_answer){.error = error, .member_id = body->member_id});
        return;
    }
    kt_group_join(group, &(kt_join){.body = body,
                                    .version = request->version,
                                    .client_id = request->client_id,
                                    .client_host = request->client_host,
                                    .waiter = request});
    kt_coordinator_park_if_waiting(group, request);
}
