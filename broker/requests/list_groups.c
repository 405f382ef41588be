/* ListGroups: every group, or those in some states. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"

#include "base/text.h"

#define GROUP_TYPE "classic"

/* An empty filter lets everything pass. */
static bool passes(const char *const *filter, size_t count, const char *value)
{
    for (size_t i = 0; i < count; i++)
        if (kt_span_is_nocase(kt_trim(kt_span_of(filter[i])), value))
            return true;
    return count == 0;
}

void kt_handle_list_groups(kt_request *request)
{
    const kt_list_groups_request *body = request->body;
    kt_list_groups_response *response = request->response;
    bool wanted[KT_GROUP_STABLE + 1];
    for (kt_group_state state = KT_GROUP_EMPTY; state <= KT_GROUP_STABLE; state++)
        wanted[state] = passes(body->types_filter.items, body->types_filter.count, GROUP_TYPE) &&
                        passes(body->states_filter.items, body->states_filter.count,
                               kt_group_state_name(state));

    const kt_name_map *groups = &request->broker->coordinator->groups;
    for (size_t i = 0; i < groups->count; i++) {
        const kt_group *group = groups->items[i];
        if (!wanted[group->state])
            continue;
        kt_list_groups_response_group *out = kt_items_add(request->arena, &response->groups);
        if (!out)
            break;
        *out = (kt_list_groups_response_group){.group_id = group->name,
                                               .protocol_type = group->protocol_type,
                                               .group_state = kt_group_state_name(group->state),
                                               .group_type = GROUP_TYPE};
    }
    kt_request_reply(request);
}
