/* FindCoordinator: this node, for every group. */
#include "broker/groups/registry.h"
#include "broker/requests/handlers.h"
#include "broker/settings.h"

enum {
    KEY_GROUP = 0,
    KEY_TRANSACTION = 1,
    FIRST_BATCHED_VERSION = 4
};

static kt_find_coordinator_response_coordinator locate(const kt_request *request, const char *key)
{
    const kt_find_coordinator_request *body = request->body;
    kt_find_coordinator_response_coordinator found = {
        .key = key, .node_id = -1, .host = "", .port = -1};
    if (body->key_type == KEY_GROUP) {
        found.node_id = (int32_t)request->broker->settings->node_id;
        found.host = request->advertised_host;
        found.port = request->advertised_port;
    } else if (body->key_type == KEY_TRANSACTION) {
        /* Clients would retry most other errors for ever. */
        found.error_code = KT_ERR_UNSUPPORTED_VERSION;
        found.error_message = "kt-broker has no transactions: remove transactional.id, or use "
                              "Apache Kafka";
    } else {
        found.error_code = KT_ERR_INVALID_REQUEST;
        found.error_message = "kt-broker coordinates only consumer groups";
    }
    return found;
}

void kt_handle_find_coordinator(kt_request *request)
{
    const kt_find_coordinator_request *body = request->body;
    kt_find_coordinator_response *response = request->response;
    if (request->version >= FIRST_BATCHED_VERSION) {
        kt_items_alloc(request->arena, &response->coordinators, body->coordinator_keys.count);
        for (size_t i = 0; i < response->coordinators.count; i++)
            response->coordinators.items[i] = locate(request, body->coordinator_keys.items[i]);
    } else {
        kt_find_coordinator_response_coordinator found = locate(request, body->key);
        response->error_code = found.error_code;
        response->error_message = found.error_message;
        response->node_id = found.node_id;
        response->host = found.host;
        response->port = found.port;
    }
    kt_request_reply(request);
}
