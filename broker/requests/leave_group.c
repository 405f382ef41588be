/* LeaveGroup: one member, or from version 3 several. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

enum {
    FIRST_BATCHED_VERSION = 3
};

static void leave(kt_request *request, kt_leave_group_response_member *leavers, size_t count)
{
    const kt_leave_group_request *body = request->body;
    kt_group *group = kt_coordinator_find(request->broker->coordinator, body->group_id);
    for (size_t i = 0; i < count; i++)
        leavers[i].error_code = KT_ERR_UNKNOWN_MEMBER_ID;
    if (group)
        kt_group_leave(group, leavers, count);
}

void kt_handle_leave_group(kt_request *request)
{
    const kt_leave_group_request *body = request->body;
    kt_leave_group_response *response = request->response;
    if (!body->group_id[0]) {
        response->error_code = KT_ERR_INVALID_GROUP_ID;
    } else if (request->version < FIRST_BATCHED_VERSION) {
        kt_leave_group_response_member leaver = {.member_id = body->member_id};
        leave(request, &leaver, 1);
        response->error_code = leaver.error_code;
    } else {
        kt_items_alloc(request->arena, &response->members, body->members.count);
        for (size_t i = 0; i < response->members.count; i++) {
            response->members.items[i].member_id = body->members.items[i].member_id;
            response->members.items[i].group_instance_id = body->members.items[i].group_instance_id;
        }
        leave(request, response->members.items, response->members.count);
    }
    kt_request_reply(request);
}
