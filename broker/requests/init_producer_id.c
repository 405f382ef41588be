/* InitProducerId, for idempotent producers. Transactional ones are refused. */
#include "base/text.h"
#include "broker/partition/access.h"
#include "broker/partition/producer_ids.h"
#include "broker/requests/handlers.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

static void refuse(kt_request *request, int16_t code)
{
    kt_init_producer_id_response *response = request->response;
    response->error_code = code;
    response->producer_epoch = -1;
    kt_request_reply(request);
}

static void on_id(kt_id_waiter *waiter, int64_t id)
{
    kt_request *request = waiter->context;
    if (id < 0) {
        refuse(request, KT_ERR_COORDINATOR_LOAD_IN_PROGRESS); /* which clients retry */
        return;
    }
    ((kt_init_producer_id_response *)request->response)->producer_id = id;
    kt_request_reply(request);
}

static void on_cancel(kt_request *request, void *waiter)
{
    kt_producer_ids_cancel(kt_partitions_producer_ids(request->broker->partitions), waiter);
}

/* The response has no room for a reason. This code at least makes every client give up at once. */
static void refuse_transactions(kt_request *request, const char *transactional_id)
{
    kt_log(request->broker->logger, KT_LOG_WARNING,
           "refused transactional.id '%s': kt-broker has no transactions; unset it, or use "
           "Apache Kafka",
           KT_SHOW(transactional_id));
    refuse(request, KT_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED);
}

void kt_handle_init_producer_id(kt_request *request)
{
    const kt_init_producer_id_request *body = request->body;
    const char *transactional_id = body->transactional_id;
    if ((body->producer_id == -1) != (body->producer_epoch == -1) ||
        (transactional_id && !*transactional_id)) {
        refuse(request, KT_ERR_INVALID_REQUEST);
        return;
    }
    if (transactional_id) {
        refuse_transactions(request, transactional_id);
        return;
    }

    kt_id_waiter *waiter = kt_arena_alloc(request->arena, 1, sizeof *waiter);
    if (!waiter) {
        kt_request_disconnect(request, "out of memory");
        return;
    }
    *waiter = (kt_id_waiter){.done = on_id, .context = request};
    int64_t id =
        kt_producer_ids_take(kt_partitions_producer_ids(request->broker->partitions), waiter);
    if (id >= 0)
        on_id(waiter, id);
    else
        kt_request_park(request, on_cancel, waiter);
}
