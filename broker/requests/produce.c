/* Produce: appends each partition's batch, then answers once the syncs that it needs are done. */
#include "base/text.h"
#include "broker/partition/access.h"
#include "broker/requests/handlers.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

#define ACKS_ALL (-1)
#define FIRST_VERSION_WITH_STORAGE_ERROR 4

typedef struct pending_sync pending_sync;

typedef struct {
    kt_request *request;
    pending_sync *syncs;
    size_t waiting;
    uint64_t expanded_limit;
} produce;

struct pending_sync {
    kt_sync_waiter waiter;
    kt_produce_response_partition *answer;
    pending_sync *next;
};

static void refuse(const kt_request *request, kt_produce_response_partition *answer, int16_t code,
                   const char *message)
{
    if (code == KT_ERR_KAFKA_STORAGE_ERROR && request->version < FIRST_VERSION_WITH_STORAGE_ERROR)
        code = KT_ERR_NOT_LEADER_OR_FOLLOWER; /* which those clients know to retry */
    answer->error_code = code;
    answer->error_message = message;
    answer->base_offset = -1;
    answer->log_append_time_ms = -1;
}

static void on_synced(kt_sync_waiter *waiter, kt_status status)
{
    produce *self = waiter->context;
    if (status != KT_OK)
        refuse(self->request, ((pending_sync *)waiter)->answer, kt_partition_wait_error(status),
               status == KT_ENOTFOUND ? "the topic was deleted"
                                      : "the broker's disk failed to sync; see its log");
    if (--self->waiting > 0)
        return;
    const kt_produce_request *body = self->request->body;
    if (body->acks == 0)
        kt_request_no_reply(self->request);
    else
        kt_request_reply(self->request);
}

static void on_cancel(kt_request *request, void *context)
{
    (void)request;
    for (pending_sync *sync = ((produce *)context)->syncs; sync; sync = sync->next)
        kt_sync_cancel(&sync->waiter);
}

static void explain(kt_arena *arena, kt_produce_response_partition *answer,
                    const kt_appended *result)
{
    answer->error_message = kt_arena_strdup(arena, result->message);
    kt_items_alloc(arena, &answer->record_errors, result->record_error_count);
    for (size_t i = 0; i < answer->record_errors.count; i++) {
        kt_produce_response_record_error *item = &answer->record_errors.items[i];
        item->batch_index = result->record_errors[i].index;
        item->batch_index_error_message = kt_arena_strdup(arena, result->record_errors[i].message);
    }
}

/* Kafka gives the log's start with a refusal only if it could judge the contents of the batch. */
static bool refusal_has_start(int16_t code, const kt_records *records)
{
    kt_batch batch;
    if (code != KT_ERR_INVALID_RECORD)
        return code == KT_ERR_INVALID_TIMESTAMP || code == KT_ERR_INVALID_PRODUCER_EPOCH ||
               code == KT_ERR_OUT_OF_ORDER_SEQUENCE_NUMBER;
    if (records->len < KT_BATCH_HEADER_SIZE)
        return false;
    kt_batch_parse(records->data, &batch);
    return batch.magic == KT_BATCH_MAGIC && batch.size == records->len;
}

static void append(produce *self, kt_partition *partition, const kt_records *records,
                   kt_produce_response_partition *answer)
{
    kt_request *request = self->request;
    const kt_produce_request *body = request->body;
    pending_sync *sync = kt_arena_alloc(request->arena, 1, sizeof *sync);
    if (!sync) {
        refuse(request, answer, KT_ERR_KAFKA_STORAGE_ERROR, "the broker is out of memory");
        return;
    }

    /* The records are in the frame, which is ours to change. */
    kt_appended result;
    int16_t code = kt_partition_append(partition, request->version,
                                       (void *)(uintptr_t)records->data, records->len, &result);
    if (code == KT_ERR_NONE || refusal_has_start(code, records))
        answer->log_start_offset = kt_partition_start_offset(partition);
    if (code != KT_ERR_NONE) {
        refuse(request, answer, code, NULL);
        explain(request->arena, answer, &result);
        return;
    }
    answer->base_offset = result.base_offset;
    answer->log_append_time_ms = result.append_time_ms;

    *sync = (pending_sync){
        .waiter = {.done = on_synced, .context = self}, .answer = answer, .next = self->syncs};
    if (kt_partition_await_sync(partition, result.end_offset, body->acks == ACKS_ALL,
                                &sync->waiter)) {
        self->syncs = sync;
        self->waiting++;
    }
}

static void produce_to(produce *self, const char *topic, const kt_produce_request_partition *asked,
                       kt_produce_response_partition *answer)
{
    kt_request *request = self->request;
    const kt_produce_request *body = request->body;
    answer->index = asked->index;
    kt_partition *partition;
    int16_t code = kt_partition_lookup(request->broker, topic, asked->index, -1, &partition);
    if (code != KT_ERR_NONE) {
        refuse(request, answer, code, NULL);
    } else if (body->acks < ACKS_ALL || body->acks > 1) {
        refuse(request, answer, KT_ERR_INVALID_REQUIRED_ACKS, NULL);
    } else if (kt_partitions_expanded_bytes(request->broker->partitions) > self->expanded_limit) {
        kt_partition_await_retry(partition, asked->records.data, asked->records.len);
        refuse(request, answer, KT_ERR_REQUEST_TIMED_OUT,
               "the request's earlier batches decompress to over 256 MiB; send this one again");
    } else {
        append(self, partition, &asked->records, answer);
    }
}

/* With acks=0, closing the connection is the only way to tell the producer. */
static bool disconnect_if_refused(produce *self)
{
    const kt_produce_response *response = self->request->response;
    for (size_t t = 0; t < response->responses.count; t++) {
        const kt_produce_response_topic *topic = &response->responses.items[t];
        for (size_t p = 0; p < topic->partition_responses.count; p++) {
            const kt_produce_response_partition *answer = &topic->partition_responses.items[p];
            if (answer->error_code == KT_ERR_NONE)
                continue;
            on_cancel(self->request, self);
            kt_request_disconnect(self->request, "a produce with acks=0 to %s-%d failed: %s",
                                  KT_SHOW(topic->name), answer->index,
                                  answer->error_message ? answer->error_message
                                                        : kt_error_code_name(answer->error_code));
            return true;
        }
    }
    return false;
}

/* Before any append, so that no batch is stored without a place for its answer. */
static bool lay_out_response(kt_request *request)
{
    const kt_produce_request *body = request->body;
    kt_produce_response *response = request->response;
    kt_items_alloc(request->arena, &response->responses, body->topic_data.count);
    for (size_t t = 0; t < response->responses.count; t++) {
        const kt_produce_request_topic *asked = &body->topic_data.items[t];
        kt_produce_response_topic *topic = &response->responses.items[t];
        topic->name = asked->name;
        kt_items_alloc(request->arena, &topic->partition_responses, asked->partition_data.count);
    }
    return !request->arena->failed;
}

void kt_handle_produce(kt_request *request)
{
    const kt_produce_request *body = request->body;
    kt_produce_response *response = request->response;
    produce *self = kt_arena_alloc(request->arena, 1, sizeof *self);
    if (!self || !lay_out_response(request)) {
        kt_request_disconnect(request, "out of memory");
        return;
    }
    self->request = request;
    self->expanded_limit =
        kt_partitions_expanded_bytes(request->broker->partitions) + KT_REQUEST_MAX_EXPANDED_BYTES;
    for (size_t t = 0; t < body->topic_data.count; t++) {
        const kt_produce_request_topic *topic = &body->topic_data.items[t];
        for (size_t p = 0; p < topic->partition_data.count; p++)
            produce_to(self, topic->name, &topic->partition_data.items[p],
                       &response->responses.items[t].partition_responses.items[p]);
    }

    if (body->acks == 0 && disconnect_if_refused(self))
        return;
    if (self->waiting > 0)
        kt_request_park_for_sync(request, on_cancel, self);
    else if (body->acks == 0)
        kt_request_no_reply(request);
    else
        kt_request_reply(request);
}
