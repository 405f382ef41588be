/* OffsetForLeaderEpoch. There is only ever one epoch, and it ends where the log does. */
#include "broker/partition/access.h"
#include "broker/requests/handlers.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

static void find_epoch_end(const kt_broker *broker, const char *topic,
                           const kt_offset_for_leader_epoch_request_partition *asked,
                           kt_offset_for_leader_epoch_response_partition *answer)
{
    kt_partition *partition;
    answer->partition = asked->partition;
    answer->error_code = kt_partition_lookup(broker, topic, asked->partition,
                                             asked->current_leader_epoch, &partition);
    if (answer->error_code == KT_ERR_NONE && asked->leader_epoch == KT_LEADER_EPOCH) {
        answer->leader_epoch = KT_LEADER_EPOCH;
        answer->end_offset = kt_partition_end_offset(partition);
    }
}

void kt_handle_offset_for_leader_epoch(kt_request *request)
{
    const kt_offset_for_leader_epoch_request *body = request->body;
    kt_offset_for_leader_epoch_response *response = request->response;
    kt_items_alloc(request->arena, &response->topics, body->topics.count);
    for (size_t t = 0; t < response->topics.count; t++) {
        const kt_offset_for_leader_epoch_request_topic *asked = &body->topics.items[t];
        kt_offset_for_leader_epoch_response_topic *topic = &response->topics.items[t];
        topic->topic = asked->topic;
        kt_items_alloc(request->arena, &topic->partitions, asked->partitions.count);
        for (size_t p = 0; p < topic->partitions.count; p++)
            find_epoch_end(request->broker, asked->topic, &asked->partitions.items[p],
                           &topic->partitions.items[p]);
    }
    kt_request_reply(request);
}
