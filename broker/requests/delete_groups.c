/* DeleteGroups: removes empty groups with their offsets. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

static int16_t delete_group(kt_coordinator *coordinator, const char *name)
{
    kt_group *group = kt_coordinator_find(coordinator, name);
    if (!group)
        return KT_ERR_GROUP_ID_NOT_FOUND;
    if (group->state != KT_GROUP_EMPTY)
        return KT_ERR_NON_EMPTY_GROUP;
    return kt_coordinator_delete(coordinator, group);
}

static void retract(kt_request *request, int16_t error)
{
    kt_delete_groups_response *response = request->response;
    for (size_t i = 0; i < response->results.count; i++)
        if (!response->results.items[i].error_code)
            response->results.items[i].error_code = error;
}

void kt_handle_delete_groups(kt_request *request)
{
    const kt_delete_groups_request *body = request->body;
    kt_delete_groups_response *response = request->response;
    kt_items_alloc(request->arena, &response->results, body->groups_names.count);
    for (size_t i = 0; i < response->results.count; i++) {
        kt_delete_groups_response_group *result = &response->results.items[i];
        result->group_id = body->groups_names.items[i];
        result->error_code = delete_group(request->broker->coordinator, result->group_id);
    }
    kt_coordinator_reply_when_durable(request, retract);
}
