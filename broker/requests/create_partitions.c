/* CreatePartitions. */
#include "broker/requests/handlers.h"
#include "broker/topics/checks.h"
#include "protocol/message.h"

static const char *name_of(kt_request *request, size_t index)
{
    const kt_create_partitions_request *body = request->body;
    return body->topics.items[index].name;
}

static bool check_growth(kt_request *request, const kt_create_partitions_request_topic *wanted,
                         int32_t had, kt_verdict verdict)
{
    if (wanted->count == had)
        return kt_refuse(request, verdict, KT_ERR_INVALID_PARTITIONS,
                         "Topic already has %d partition(s).", had);
    if (wanted->count < had)
        return kt_refuse(request, verdict, KT_ERR_INVALID_PARTITIONS,
                         "The topic %s currently has %d partition(s); %d would not be an increase.",
                         wanted->name, had, wanted->count);
    if (!wanted->assignments.is_null && wanted->assignments.count != (size_t)(wanted->count - had))
        return kt_refuse(request, verdict, KT_ERR_INVALID_REPLICA_ASSIGNMENT,
                         "Attempted to add %d additional partition(s), but only %zu assignment(s) "
                         "were specified.",
                         wanted->count - had, wanted->assignments.count);
    for (size_t i = 0; i < wanted->assignments.count; i++) {
        const kt_create_partitions_request_assignment *assignment = &wanted->assignments.items[i];
        if (!kt_check_replicas(request, assignment->broker_ids.items, assignment->broker_ids.count,
                               verdict))
            return false;
    }
    return kt_check_partition_limits(request, had, wanted->count, verdict);
}

static void plan(kt_request *request)
{
    const kt_create_partitions_request *body = request->body;
    kt_create_partitions_response *response = request->response;
    const kt_occurrence *repeats = kt_find_repeats(request, body->topics.count, name_of);
    if (!repeats || !kt_items_alloc(request->arena, &response->results, body->topics.count))
        return;
    response->results.count = 0;
    for (size_t i = 0; i < body->topics.count; i++) {
        if (repeats[i] == KT_REPEAT)
            continue;
        const kt_create_partitions_request_topic *wanted = &body->topics.items[i];
        kt_create_partitions_response_topic *result =
            &response->results.items[response->results.count++];
        result->name = wanted->name;
        kt_verdict verdict = KT_VERDICT(result);
        kt_topic *topic = kt_catalog_find(request->broker->catalog, kt_span_of(wanted->name));
        if (repeats[i] != KT_ONLY)
            kt_refuse(request, verdict, KT_ERR_INVALID_REQUEST, "Duplicate topic name.");
        else if (!topic)
            result->error_code = KT_ERR_UNKNOWN_TOPIC_OR_PARTITION;
        else if (check_growth(request, wanted, topic->partition_count, verdict) &&
                 !body->validate_only)
            kt_stage_grow(request, topic, wanted->count, verdict);
    }
}

void kt_handle_create_partitions(kt_request *request)
{
    kt_catalog_change(request, plan, kt_request_reply);
}
