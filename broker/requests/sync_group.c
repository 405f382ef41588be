/* SyncGroup: waits for the leader's assignment. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

void kt_answer_sync_group(void *waiter, const kt_group *group, int16_t error, kt_bytes assignment)
{
    kt_request *request = waiter;
    kt_sync_group_response *response = request->response;
    response->error_code = error;
    response->assignment = assignment;
    if (!error) {
        response->protocol_type = group->protocol_type;
        response->protocol_name = group->protocol;
    }
    kt_request_reply(request);
}

void kt_handle_sync_group(kt_request *request)
{
    const kt_sync_group_request *body = request->body;
    kt_group *group = kt_coordinator_find(request->broker->coordinator, body->group_id);
    if (!body->group_id[0]) {
        kt_answer_sync_group(request, NULL, KT_ERR_INVALID_GROUP_ID, kt_text(""));
    } else if (!group) {
        kt_answer_sync_group(request, NULL, KT_ERR_UNKNOWN_MEMBER_ID, kt_text(""));
    } else {
        kt_group_sync(group, body, request);
        kt_coordinator_park_if_waiting(group, request);
    }
}
