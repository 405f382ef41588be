/* Requests that wait for a rebalance or for the disk. */
#include "broker/groups/registry.h"

static void forget_waiter(kt_request *request, void *context)
{
    (void)request;
    kt_member *member = context;
    member->waiter = NULL;
}

/* The member outlives the wait, because it is answered before it is removed. */
void kt_coordinator_park_if_waiting(kt_group *group, kt_request *request)
{
    kt_member *member = kt_group_find_waiter(group, request);
    if (member)
        kt_request_park(request, forget_waiter, member);
}

typedef struct {
    kt_sync_waiter waiter;
    kt_request *request;
    kt_retract_fn *retract;
} durable_reply;

static void on_synced(kt_sync_waiter *waiter, kt_status status)
{
    const durable_reply *reply = waiter->context;
    if (status != KT_OK)
        reply->retract(reply->request, KT_ERR_COORDINATOR_NOT_AVAILABLE);
    kt_request_reply(reply->request);
}

static void stop_waiting(kt_request *request, void *waiter)
{
    (void)request;
    kt_sync_cancel(waiter);
}

void kt_coordinator_reply_when_durable(kt_request *request, kt_retract_fn *retract)
{
    kt_coordinator *coordinator = request->broker->coordinator;
    durable_reply *reply = kt_arena_alloc(request->arena, 1, sizeof *reply);
    if (!reply) {
        kt_request_disconnect(request, "out of memory");
        return;
    }
    *reply = (durable_reply){{.done = on_synced, .context = reply}, request, retract};
    int64_t end_offset = kt_seglog_end_offset(coordinator->store.log);
    if (kt_sync_wait(coordinator->sync_queue, end_offset, &reply->waiter))
        kt_request_park(request, stop_waiting, &reply->waiter);
    else
        kt_request_reply(request);
}
