/* The Kafka sink's properties. The sending is in kafka_pipeline.c. */
#include "agent/escapes.h"
#include "agent/kafka/client.h"
#include "agent/kafka/rows.h"
#include "agent/sinks/kafka_pipeline.h"
#include "base/error.h"
#include "base/topology.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    kt_kafka_client_conf client;
    kt_record_rules rules;
    int64_t batch_size;
    int64_t prefixed_batch_size; /* 0 when unset */
    int64_t max_in_flight;
    kt_letters_conf letters;
} kafka_conf;

static const kt_prop props[] = {
    {.name = "kafka.bootstrap.servers",
     .old_name = "brokerList",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(kafka_conf, client.servers),
     .help = "Brokers, as `host:port`, separated by commas."},
    {.name = "kafka.topic",
     .old_name = "topic",
     .type = KT_PROP_STRING,
     .fallback = "default-flume-topic",
     .offset = offsetof(kafka_conf, rules.topic),
     .help = "The topic. It may hold escapes such as `%{header}` and `%Y`."},
    {.name = "flumeBatchSize",
     .old_name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "100",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(kafka_conf, batch_size),
     .help = "Events in one take."},
    {.name = "kafka.flumeBatchSize",
     .type = KT_PROP_INT,
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(kafka_conf, prefixed_batch_size),
     .help = "Stands for `flumeBatchSize`, up to `transactionCapacity`. Flume ignores it."},
    {.name = KT_PRODUCER_PREFIX "acks",
     .old_name = "requiredAcks",
     .type = KT_PROP_STRING,
     .fallback = "1",
     .offset = offsetof(kafka_conf, client.acks),
     .help = "Who must have a record before its event is committed: `0`, `1` (the leader), `all`."},
    {.name = KT_PRODUCER_PREFIX,
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, client.producer),
     .help = "Any other producer property, security included."},
    {.name = "useFlumeEventFormat",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(kafka_conf, rules.flume_format),
     .help = "Whether the value is the whole event in Avro, rather than its body."},
    {.name = "allowTopicOverride",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, rules.allow_override),
     .help = "Whether an event may choose its topic, by `topicHeader` or through escapes."},
    {.name = "topicHeader",
     .type = KT_PROP_STRING,
     .fallback = "topic",
     .offset = offsetof(kafka_conf, rules.topic_header),
     .help = "The header that overrides `kafka.topic`."},
    KT_KAFKA_PARTITION_ROWS(offsetof(kafka_conf, rules)),
    {.name = "timestampHeader",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, rules.timestamp_header),
     .help = "The header that holds the record's timestamp, in epoch milliseconds."},
    {.name = "header.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, rules.headers),
     .help = "`header.A = B` copies the event's header A to the record's header B."},
    {.name = "kt.maxEventsInFlight",
     .type = KT_PROP_INT,
     .fallback = "20000",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(kafka_conf, max_in_flight),
     .help = "How many events a lone sink may have unacknowledged; always at least one take."},
    KT_DEAD_LETTER_PROPS(offsetof(kafka_conf, letters)),
    {0},
};

static void check_topic(kt_review *review, const kt_record_rules *rules)
{
    kt_error err;
    kt_buffer outline = {0};
    if (!rules->allow_override && kt_escapes_present(rules->topic))
        kt_review_fault(review, "kafka.topic", "escapes need allowTopicOverride = true");
    else if (kt_escapes_outline(rules->topic, 'x', &outline, &err) != KT_OK ||
             kt_topic_name_check(kt_buffer_text(&outline), &err) != KT_OK)
        kt_review_fault(review, "kafka.topic", "%s", err.message);
    kt_buffer_free(&outline);
}

static void check_batch_size(kt_review *review, kafka_conf *conf)
{
    int64_t most = kt_review_transaction_capacity(review);
    int64_t wanted = conf->prefixed_batch_size;
    if (wanted &&
        (kt_review_given(review, "flumeBatchSize") || kt_review_given(review, "batchSize")))
        kt_review_warn(review, "kafka.flumeBatchSize", "ignored, as flumeBatchSize is set");
    else if (wanted) {
        conf->batch_size = wanted < most ? wanted : most;
        if (wanted > most)
            kt_review_warn(review, "kafka.flumeBatchSize",
                           "%" PRId64 " is cut to the channel's transactionCapacity, %" PRId64,
                           wanted, most);
    }
    kt_review_batch_size(review, "flumeBatchSize", conf->batch_size);
}

static void kafka_check(kt_review *review, void *values)
{
    kafka_conf *conf = values;
    check_batch_size(review, conf);
    check_topic(review, &conf->rules);
    kt_kafka_client_check(review, &conf->client, KT_ROLE_PRODUCER);
}

static void kafka_describe(const void *values, kt_buffer *out)
{
    const kafka_conf *conf = values;
    kt_buffer_printf(out, "topic %s at %s", conf->rules.topic, conf->client.servers);
}

static void kafka_close(void *self)
{
    kt_pipeline *pipeline = self;
    kt_kafka_link *link = &pipeline->link;
    kt_pipeline_finish(pipeline);
    kt_producer_free(link->producer);
    kt_bell_close(link->landed);
    kt_record_maker_free(&link->maker);
    kt_dead_letters_free(&pipeline->letters);
    free(pipeline);
}

static kt_status kafka_open(const kt_component *context, const kt_sink_place *place, void **out,
                            kt_error *err)
{
    const kafka_conf *conf = context->conf;
    kt_pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return kt_fail_nomem(err);
    kt_kafka_link *link = &pipeline->link;
    *link = (kt_kafka_link){.context = context, .place = *place, .maker.rules = &conf->rules};
    pipeline->batch_size = conf->batch_size;
    pipeline->max_events = conf->max_in_flight;
    kt_status rc;
    if ((rc = kt_dead_letters_init(&pipeline->letters, context, &conf->letters, err)) != KT_OK ||
        (rc = kt_record_maker_init(&link->maker, err)) != KT_OK ||
        (rc = kt_bell_open(&link->landed, err)) != KT_OK ||
        (rc = kt_kafka_open_producer(&conf->client, &context->logger, &link->producer,
                                     &link->max_block_ms, err)) != KT_OK) {
        kafka_close(pipeline);
        return rc;
    }
    *out = pipeline;
    return KT_OK;
}

static kt_sink_result kafka_process(void *self, kt_error *err)
{
    return kt_pipeline_turn(self, err);
}

static int64_t kafka_tend(void *self)
{
    return kt_pipeline_tend(self);
}

const kt_sink_type kt_sink_kafka = {
    .component =
        {
            .java_class = "org.apache.flume.sink.kafka.KafkaSink",
            .summary = "Sends events to Kafka, and commits them once they are acknowledged.",
            .props = props,
            .conf_size = sizeof(kafka_conf),
            .check = kafka_check,
            .describe = kafka_describe,
        },
    .open = kafka_open,
    .process = kafka_process,
    .tend = kafka_tend,
    .close = kafka_close,
};
