/* Creating, growing and deleting topics. Their configuration is in admin_configs.c. */
#include "cluster/admin_topics.h"

#include "base/error.h"
#include "cluster/admin.h"

#include <limits.h>

enum {
    REASON_SIZE = 256
};

typedef const rd_kafka_topic_result_t **topic_results_fn(const rd_kafka_event_t *reply,
                                                         size_t *count);

/* librdkafka puts the results in the order of the request. */
static kt_status outcome_at(const rd_kafka_event_t *reply, topic_results_fn *results_of,
                            size_t index, const char *topic, kt_error *err)
{
    size_t count = 0;
    const rd_kafka_topic_result_t **results = results_of(reply, &count);
    if (index >= count || !results[index])
        return kt_fail(err, KT_EBROKER, "the broker's reply leaves out topic '%s'", topic);
    return kt_admin_outcome(rd_kafka_topic_result_error(results[index]),
                            rd_kafka_topic_result_error_string(results[index]), err);
}

static kt_status run_for_topic(kt_client *client, const kt_admin_request *request,
                               topic_results_fn *results_of, const char *topic, kt_error *err)
{
    rd_kafka_event_t *reply;
    kt_status status = kt_admin_run(client, request, &reply, err);
    if (status != KT_OK)
        return status;
    status = outcome_at(reply, results_of, 0, topic, err);
    rd_kafka_event_destroy(reply);
    return status;
}

/* librdkafka copies the ids, though its prototypes lack the const. */
static int32_t *replicas_of(const kt_assignment *assignment, size_t partition)
{
    return (int32_t *)&assignment->brokers[partition * assignment->replica_count];
}

static kt_status fill_new_topic(rd_kafka_NewTopic_t *request, const kt_new_topic *topic,
                                kt_error *err)
{
    char reason[REASON_SIZE];
    const kt_assignment *assignment = &topic->assignment;
    for (size_t i = 0; i < assignment->partition_count; i++) {
        if (rd_kafka_NewTopic_set_replica_assignment(
                request, (int32_t)i, replicas_of(assignment, i), assignment->replica_count, reason,
                sizeof reason))
            return kt_fail(err, KT_EINVAL, "bad replica assignment: %s", reason);
    }
    for (size_t i = 0; i < topic->config_count; i++) {
        const kt_config_change *config = &topic->configs[i];
        if (config->value && rd_kafka_NewTopic_set_config(request, config->name, config->value))
            return kt_fail(err, KT_EINVAL, "bad topic config '%s'", config->name);
    }
    return KT_OK;
}

static void send_create(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *replies, void *arguments)
{
    rd_kafka_NewTopic_t *topic = arguments;
    rd_kafka_CreateTopics(handle, &topic, 1, options, replies);
}

kt_status kt_admin_create_topic(kt_client *client, const kt_new_topic *topic, int timeout_ms,
                                kt_error *err)
{
    size_t assigned = topic->assignment.partition_count;
    if (assigned > INT_MAX)
        return kt_fail(err, KT_EINVAL, "the replica assignment has too many partitions");

    char reason[REASON_SIZE];
    rd_kafka_NewTopic_t *arguments = rd_kafka_NewTopic_new(
        topic->name, assigned ? (int)assigned : topic->partitions,
        assigned ? KT_BROKER_DEFAULT : topic->replication_factor, reason, sizeof reason);
    if (!arguments)
        return kt_fail(err, KT_EINVAL, "cannot create topic '%s': %s", topic->name, reason);

    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_CREATETOPICS,
                                .timeout_ms = timeout_ms,
                                .send = send_create,
                                .arguments = arguments};
    kt_status status = fill_new_topic(arguments, topic, err);
    if (status == KT_OK)
        status =
            run_for_topic(client, &request, rd_kafka_CreateTopics_result_topics, topic->name, err);
    rd_kafka_NewTopic_destroy(arguments);
    return status;
}

typedef struct {
    rd_kafka_DeleteTopic_t *topics[KT_ADMIN_MAX_DELETIONS];
    size_t count;
} deletions;

static void send_delete(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                        rd_kafka_queue_t *replies, void *arguments)
{
    deletions *asked = arguments;
    rd_kafka_DeleteTopics(handle, asked->topics, asked->count, options, replies);
}

void kt_admin_delete_topics(kt_client *client, const char *const *topics, size_t count,
                            int timeout_ms, kt_error *outcomes)
{
    deletions asked = {.count = count};
    for (size_t i = 0; i < count; i++)
        asked.topics[i] = rd_kafka_DeleteTopic_new(topics[i]);
    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_DELETETOPICS,
                                .timeout_ms = timeout_ms,
                                .send = send_delete,
                                .arguments = &asked};
    rd_kafka_event_t *reply;
    kt_error failure = {0};
    kt_status status = kt_admin_run(client, &request, &reply, &failure);
    for (size_t i = 0; i < count; i++) {
        outcomes[i] = failure;
        outcomes[i].code = status != KT_OK ? status
                                           : outcome_at(reply, rd_kafka_DeleteTopics_result_topics,
                                                        i, topics[i], &outcomes[i]);
    }
    if (reply)
        rd_kafka_event_destroy(reply);
    rd_kafka_DeleteTopic_destroy_array(asked.topics, count);
}

kt_status kt_admin_delete_topic(kt_client *client, const char *topic, int timeout_ms, kt_error *err)
{
    kt_error outcome;
    kt_admin_delete_topics(client, &topic, 1, timeout_ms, &outcome);
    return outcome.code == KT_OK ? KT_OK : kt_fail(err, outcome.code, "%s", outcome.message);
}

static void send_grow(rd_kafka_t *handle, rd_kafka_AdminOptions_t *options,
                      rd_kafka_queue_t *replies, void *arguments)
{
    rd_kafka_NewPartitions_t *partitions = arguments;
    rd_kafka_CreatePartitions(handle, &partitions, 1, options, replies);
}

kt_status kt_admin_add_partitions(kt_client *client, const char *topic, int32_t total,
                                  const kt_assignment *added, int timeout_ms, kt_error *err)
{
    char reason[REASON_SIZE];
    rd_kafka_NewPartitions_t *arguments =
        rd_kafka_NewPartitions_new(topic, total > 0 ? (size_t)total : 0, reason, sizeof reason);
    if (!arguments)
        return kt_fail(err, KT_EINVAL, "cannot add partitions to topic '%s': %s", topic, reason);

    kt_status status = KT_OK;
    for (size_t i = 0; added && i < added->partition_count && status == KT_OK; i++) {
        if (rd_kafka_NewPartitions_set_replica_assignment(
                arguments, (int32_t)i, replicas_of(added, i), added->replica_count, reason,
                sizeof reason))
            status = kt_fail(err, KT_EINVAL, "bad replica assignment: %s", reason);
    }
    kt_admin_request request = {.operation = RD_KAFKA_ADMIN_OP_CREATEPARTITIONS,
                                .timeout_ms = timeout_ms,
                                .send = send_grow,
                                .arguments = arguments};
    if (status == KT_OK)
        status =
            run_for_topic(client, &request, rd_kafka_CreatePartitions_result_topics, topic, err);
    rd_kafka_NewPartitions_destroy(arguments);
    return status;
}
