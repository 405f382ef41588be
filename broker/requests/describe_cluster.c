/* DescribeCluster: this node, which is also the controller. */
#include "broker/data_folder.h"
#include "broker/requests/handlers.h"
#include "broker/requests/operations.h"
#include "broker/settings.h"
#include "protocol/message.h"

enum {
    BROKERS = 1,
    CONTROLLERS = 2
};

void kt_handle_describe_cluster(kt_request *request)
{
    const kt_broker *broker = request->broker;
    const kt_describe_cluster_request *body = request->body;
    kt_describe_cluster_response *response = request->response;
    if (body->endpoint_type != BROKERS) {
        response->error_code = body->endpoint_type == CONTROLLERS
                                   ? KT_ERR_MISMATCHED_ENDPOINT_TYPE
                                   : KT_ERR_UNSUPPORTED_ENDPOINT_TYPE;
        response->error_message = "kt-broker has only broker endpoints; use --bootstrap-server.";
    } else if (kt_items_alloc(request->arena, &response->brokers, 1)) {
        response->cluster_id = broker->folder.cluster_id;
        response->controller_id = (int32_t)broker->settings->node_id;
        response->brokers.items[0] =
            (kt_describe_cluster_response_broker){response->controller_id, request->advertised_host,
                                                  request->advertised_port, broker->settings->rack};
        if (body->include_cluster_authorized_operations)
            response->cluster_authorized_operations = KT_CLUSTER_OPERATIONS;
    }
    kt_request_reply(request);
}
