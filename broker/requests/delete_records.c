/* DeleteRecords: answered once the new start offsets are durable, so the records stay deleted. */
#include "broker/partition/access.h"
#include "broker/requests/handlers.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

#define UP_TO_THE_END (-1)

typedef struct pending_trim pending_trim;

typedef struct {
    kt_request *request;
    pending_trim *trims;
    size_t waiting;
} deletion;

struct pending_trim {
    kt_trim_waiter waiter;
    kt_delete_records_response_partition *answer;
    pending_trim *next;
};

static void on_trimmed(kt_trim_waiter *waiter, kt_status status)
{
    deletion *self = waiter->context;
    kt_delete_records_response_partition *answer = ((pending_trim *)waiter)->answer;
    answer->error_code = kt_partition_wait_error(status);
    answer->low_watermark = status == KT_OK ? waiter->offset : -1;
    if (--self->waiting == 0)
        kt_request_reply(self->request);
}

static void on_cancel(kt_request *request, void *context)
{
    (void)request;
    for (pending_trim *trim = ((deletion *)context)->trims; trim; trim = trim->next)
        kt_trim_cancel(&trim->waiter);
}

static int16_t delete_from(deletion *self, const char *topic,
                           const kt_delete_records_request_partition *asked,
                           kt_delete_records_response_partition *answer)
{
    kt_partition *partition;
    int16_t code =
        kt_partition_lookup(self->request->broker, topic, asked->partition_index, -1, &partition);
    if (code != KT_ERR_NONE)
        return code;
    if (!(kt_partition_settings(partition)->cleanup_policy & KT_CLEANUP_DELETE))
        return KT_ERR_POLICY_VIOLATION;
    int64_t end = kt_partition_end_offset(partition);
    int64_t offset = asked->offset == UP_TO_THE_END ? end : asked->offset;
    if (offset < 0 || offset > end)
        return KT_ERR_OFFSET_OUT_OF_RANGE;

    pending_trim *trim = kt_arena_alloc(self->request->arena, 1, sizeof *trim);
    if (!trim)
        return KT_ERR_UNKNOWN_SERVER_ERROR;
    *trim = (pending_trim){
        .waiter = {.done = on_trimmed, .context = self}, .answer = answer, .next = self->trims};
    if (kt_partition_trim(partition, offset, &trim->waiter)) {
        self->trims = trim;
        self->waiting++;
    }
    answer->low_watermark = kt_partition_start_offset(partition);
    return KT_ERR_NONE;
}

void kt_handle_delete_records(kt_request *request)
{
    const kt_delete_records_request *body = request->body;
    kt_delete_records_response *response = request->response;
    deletion *self = kt_arena_alloc(request->arena, 1, sizeof *self);
    if (!self) {
        kt_request_disconnect(request, "out of memory");
        return;
    }
    self->request = request;
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t t = 0; t < response->topics.count; t++) {
        const kt_delete_records_request_topic *asked = &body->topics.items[t];
        kt_delete_records_response_topic *topic = &response->topics.items[t];
        topic->name = asked->name;
        kt_items_alloc(request->arena, &topic->partitions, asked->partitions.count);
        for (size_t p = 0; p < topic->partitions.count; p++) {
            kt_delete_records_response_partition *answer = &topic->partitions.items[p];
            answer->partition_index = asked->partitions.items[p].partition_index;
            answer->low_watermark = -1;
            answer->error_code =
                delete_from(self, asked->name, &asked->partitions.items[p], answer);
        }
    }
    if (self->waiting > 0)
        kt_request_park(request, on_cancel, self);
    else
        kt_request_reply(request);
}
