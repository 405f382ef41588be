/* Heartbeat: keeps a member's session, and tells it of a rebalance. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

void kt_handle_heartbeat(kt_request *request)
{
    const kt_heartbeat_request *body = request->body;
    kt_heartbeat_response *response = request->response;
    kt_group *group = kt_coordinator_find(request->broker->coordinator, body->group_id);
    if (!body->group_id[0])
        response->error_code = KT_ERR_INVALID_GROUP_ID;
    else if (!group)
        response->error_code = KT_ERR_UNKNOWN_MEMBER_ID;
    else
        response->error_code = kt_group_heartbeat(group, body);
    kt_request_reply(request);
}
