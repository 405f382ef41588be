#include "cluster/admin.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/client_private.h"
#include "cluster/diagnose.h"

enum {
    TIMEOUT_MAX_MS = 3600 * 1000, /* librdkafka's limit */
    REPLY_SLACK_MS = 1000
};

kt_status kt_admin_outcome(rd_kafka_resp_err_t code, const char *text, kt_error *err)
{
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return KT_OK;
    return kt_fail(err, kt_status_from_rdkafka(code), "%s",
                   text && *text ? text : rd_kafka_err2str(code));
}

static kt_status explain_failure(kt_client *client, rd_kafka_event_t *reply, int timeout_ms,
                                 kt_error *err)
{
    rd_kafka_resp_err_t code = reply ? rd_kafka_event_error(reply) : RD_KAFKA_RESP_ERR__TIMED_OUT;
    kt_status status = kt_status_from_rdkafka(code);
    if (status != KT_ETIMEOUT && status != KT_EUNREACHABLE)
        return kt_admin_outcome(code, rd_kafka_event_error_string(reply), err);

    status = kt_client_fail(client, code, err);
    if (status == KT_ETIMEOUT)
        return kt_fail(err, status,
                       "the cluster did not answer within %d ms; the request may still take effect",
                       timeout_ms);
    return status;
}

static rd_kafka_event_t *exchange(kt_client *client, const kt_admin_request *request,
                                  int32_t broker_id, int timeout_ms)
{
    rd_kafka_AdminOptions_t *options =
        rd_kafka_AdminOptions_new(client->handle, request->operation);
    rd_kafka_AdminOptions_set_request_timeout(options, timeout_ms, NULL, 0);
    /* Where it applies, the broker finishes the work before it answers, or says in time why not. */
    rd_kafka_AdminOptions_set_operation_timeout(options, timeout_ms - timeout_ms / 10, NULL, 0);
    if (request->route != KT_ADMIN_ROUTED)
        rd_kafka_AdminOptions_set_broker(options, broker_id, NULL, 0);

    rd_kafka_queue_t *replies = rd_kafka_queue_new(client->handle);
    request->send(client->handle, options, replies, request->arguments);
    rd_kafka_event_t *reply = rd_kafka_queue_poll(replies, timeout_ms + REPLY_SLACK_MS);
    rd_kafka_queue_destroy(replies);
    rd_kafka_AdminOptions_destroy(options);
    kt_client_drain(client);
    return reply;
}

kt_status kt_admin_run(kt_client *client, const kt_admin_request *request, rd_kafka_event_t **reply,
                       kt_error *err)
{
    *reply = NULL;
    int64_t deadline = kt_deadline(request->timeout_ms);
    int32_t broker_id = request->broker_id;
    if (request->route == KT_ADMIN_TO_CONTROLLER) {
        kt_status status = kt_client_check_controller(
            client, kt_time_left(deadline, KT_REACH_TIMEOUT_MS), &broker_id, err);
        if (status != KT_OK)
            return status;
    }

    int timeout_ms = kt_time_left(deadline, TIMEOUT_MAX_MS);
    rd_kafka_event_t *event = exchange(client, request, broker_id, timeout_ms ? timeout_ms : 1);
    if (event && rd_kafka_event_error(event) == RD_KAFKA_RESP_ERR_NO_ERROR) {
        *reply = event;
        return KT_OK;
    }
    kt_status status = explain_failure(client, event, request->timeout_ms, err);
    if (event)
        rd_kafka_event_destroy(event);
    return status;
}
