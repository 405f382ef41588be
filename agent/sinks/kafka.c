/* The Kafka sink's properties and its producer. The sending is in kafka_pipeline.c. */
#include "agent/escapes.h"
#include "agent/sinks/kafka_pipeline.h"
#include "base/error.h"
#include "base/topology.h"
#include "cluster/settings.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define PRODUCER "kafka.producer."

enum {
    MAX_LINGER_MS = 1
};

typedef struct {
    char *servers;
    char *acks;
    kt_prop_family producer;
    kt_record_rules rules;
    int64_t batch_size;
    int64_t prefixed_batch_size; /* 0 when unset */
    int64_t max_in_flight;
    char *letters_path;
    int64_t letters_max_bytes;
    kt_letters_when_full letters_when_full;
} kafka_conf;

static const char *const when_full[] = {"discard", "stop", NULL};

static const kt_prop props[] = {
    {.name = "kafka.bootstrap.servers",
     .old_name = "brokerList",
     .type = KT_PROP_STRING,
     .required = true,
     .offset = offsetof(kafka_conf, servers),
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
    {.name = PRODUCER "acks",
     .old_name = "requiredAcks",
     .type = KT_PROP_STRING,
     .fallback = "1",
     .offset = offsetof(kafka_conf, acks),
     .help = "Who must have a record before its event is committed: `0`, `1` (the leader), `all`."},
    {.name = PRODUCER,
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, producer),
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
    {.name = "partitionIdHeader",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, rules.partition_header),
     .help = "The header that holds the partition."},
    {.name = "defaultPartitionId",
     .type = KT_PROP_INT,
     .fallback = "-1",
     .min = -1,
     .max = INT32_MAX,
     .offset = offsetof(kafka_conf, rules.default_partition),
     .help = "The partition of events without that header; -1 leaves it to the partitioner."},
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
    {.name = "kt.deadLetter.file",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, letters_path),
     .help = "Where rejected events go; by default `~/.flume/dead-letters/AGENT-SINK.jsonl`."},
    {.name = "kt.deadLetter.maxBytes",
     .type = KT_PROP_INT,
     .fallback = "104857600",
     .min = 1,
     .max = INT64_MAX,
     .offset = offsetof(kafka_conf, letters_max_bytes),
     .help = "The cap on that file."},
    {.name = "kt.deadLetter.whenFull",
     .type = KT_PROP_ENUM,
     .fallback = "discard",
     .choices = when_full,
     .offset = offsetof(kafka_conf, letters_when_full),
     .help = "At the cap: count and log further rejected events, or stop until the file is moved."},
    {0},
};

/* Each origin is the property's name in the agent's file, which so begins any message about it. */
static kt_status configure_producer(const kafka_conf *conf, kt_config *config, kt_error *err)
{
    kt_status rc = kt_config_set_from(config, "acks", conf->acks, PRODUCER "acks", err);
    /* As Flume's Kafka client: records without a key fill one partition's batch at a time. */
    if (rc == KT_OK)
        rc = kt_config_set(config, "partitioner.class", "sticky", err);
    for (size_t i = 0; rc == KT_OK && i < conf->producer.count; i++) {
        const kt_prop_pair *pair = &conf->producer.items[i];
        char origin[256];
        (void)snprintf(origin, sizeof origin, PRODUCER "%s", pair->name);
        rc = kt_config_set_from(config, pair->name, pair->value, origin, err);
    }
    if (rc != KT_OK)
        return rc;
    return kt_config_set_from(config, "bootstrap.servers", conf->servers, "kafka.bootstrap.servers",
                              err);
}

/* Naming a plugin puts off the search for unknown properties, which only a loaded one may read. */
static kt_status forget_builtin(kt_config *config, const char *property, kt_error *err)
{
    const char *names = kt_config_get(config, property);
    if (!names || strchr(names, '/') || strstr(names, ".so"))
        return KT_OK;
    return kt_config_set(config, property, "", err);
}

/* Splits "ORIGIN: name: text" into the origin, or "" if it is none of ours, and the text. */
static const char *split_origin(const char *message, kt_shown *origin)
{
    const char *end = kt_starts_with(message, "kafka.") ? strstr(message, ": ") : NULL;
    const char *text = end ? strstr(end + 2, ": ") : NULL;
    *origin = kt_show((kt_span){message, text ? (size_t)(end - message) : 0});
    return text ? text + 2 : message;
}

static void relay_warning(void *review, kt_log_level level, const char *message)
{
    (void)level;
    kt_shown origin;
    const char *text = split_origin(message, &origin);
    kt_review_warn(review, *origin.text ? origin.text : NULL, "%s", text);
}

static bool drop_property(kt_prop_family *family, const char *name)
{
    for (size_t i = 0; i < family->count; i++) {
        kt_prop_pair *pair = &family->items[i];
        if (strcmp(pair->name, name) == 0) {
            free(pair->name);
            free(pair->value);
            memmove(pair, pair + 1, (--family->count - i) * sizeof *pair);
            return true;
        }
    }
    return false;
}

static kt_status try_producer(const kafka_conf *conf, kt_review *warnings, kt_error *err)
{
    kt_settings *settings = NULL;
    kt_config *config = kt_config_new();
    if (!config)
        return kt_fail_nomem(err);
    if (warnings)
        kt_config_set_log(config, KT_LOG_WARNING, relay_warning, warnings);
    kt_status rc;
    if ((rc = configure_producer(conf, config, err)) == KT_OK &&
        (rc = forget_builtin(config, "partitioner.class", err)) == KT_OK &&
        (rc = forget_builtin(config, "interceptor.classes", err)) == KT_OK)
        rc = kt_settings_resolve(config, KT_ROLE_PRODUCER, &settings, err);
    kt_settings_free(settings);
    kt_config_free(config);
    return rc;
}

/* The library refuses a misspelt name, which in an agent's file is only a warning. */
static void check_producer(kt_review *review, kafka_conf *conf)
{
    kt_error err;
    while (try_producer(conf, NULL, &err) != KT_OK) {
        kt_shown origin;
        const char *text = split_origin(err.message, &origin);
        if (!kt_starts_with(text, "unknown property") || !kt_starts_with(origin.text, PRODUCER) ||
            !drop_property(&conf->producer, origin.text + strlen(PRODUCER))) {
            kt_review_fault(review, *origin.text ? origin.text : NULL, "%s", text);
            return;
        }
        kt_review_warn(review, origin.text, "%s", text);
    }
    (void)try_producer(conf, review, NULL);
}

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
    check_producer(review, conf);
    if (strcmp(conf->acks, "0") == 0)
        kt_review_warn(review, PRODUCER "acks",
                       "with 0, events that Kafka never gets are lost unnoticed; use 1 or all");
}

static void kafka_describe(const void *values, kt_buffer *out)
{
    const kafka_conf *conf = values;
    kt_buffer_printf(out, "topic %s at %s", conf->rules.topic, conf->servers);
}

typedef struct {
    kt_pipeline pipeline;
    kt_buffer letters_path;
} kafka_sink;

static kt_status lower(kt_config *config, const char *name, int64_t value, int64_t most,
                       kt_error *err)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, value < most ? value : most);
    return kt_config_set(config, name, text, err);
}

/* Flume flushes after each take, so a long linger.ms holds nothing back there; nor may it here. */
static kt_status open_producer(kt_kafka_link *link, const kafka_conf *conf, kt_error *err)
{
    kt_settings *settings = NULL;
    kt_config *config = kt_config_new();
    kt_status rc = config ? configure_producer(conf, config, err) : kt_fail_nomem(err);
    if (rc == KT_OK)
        rc = kt_settings_resolve(config, KT_ROLE_PRODUCER, &settings, err);
    if (rc == KT_OK) {
        link->max_block_ms = settings->producer.max_block_ms;
        rc = lower(config, "max.block.ms", KT_SEND_STEP_MS, KT_SEND_STEP_MS, err);
    }
    if (rc == KT_OK)
        rc = lower(config, "linger.ms", settings->producer.linger_ms, MAX_LINGER_MS, err);
    if (rc == KT_OK) {
        const kt_logger *logger = &link->context->logger;
        kt_config_set_log(config, logger->level, logger->write, logger->context);
        rc = kt_producer_open(config, &link->producer, err);
    }
    kt_settings_free(settings);
    kt_config_free(config);
    return rc;
}

static void add_file_name(kt_buffer *path, const char *name)
{
    for (; *name; name++)
        kt_buffer_putc(path, *name == '/' ? '_' : *name);
}

static kt_status name_letters(const kt_component *context, kt_buffer *path, kt_error *err)
{
    const kafka_conf *conf = context->conf;
    const char *home = getenv("HOME");
    const struct passwd *user = home && *home ? NULL : getpwuid(getuid());
    if (conf->letters_path) {
        kt_buffer_puts(path, conf->letters_path);
    } else {
        kt_buffer_puts(path, user ? user->pw_dir : home && *home ? home : ".");
        kt_buffer_puts(path, "/.flume/dead-letters/");
        add_file_name(path, context->agent);
        kt_buffer_putc(path, '-');
        add_file_name(path, context->name);
        kt_buffer_puts(path, ".jsonl");
    }
    (void)kt_buffer_text(path);
    return path->failed ? kt_fail_nomem(err) : KT_OK;
}

static void kafka_close(void *self)
{
    kafka_sink *sink = self;
    kt_kafka_link *link = &sink->pipeline.link;
    kt_pipeline_finish(&sink->pipeline);
    kt_producer_free(link->producer);
    kt_bell_close(link->landed);
    kt_record_maker_free(&link->maker);
    kt_buffer_free(&sink->letters_path);
    free(sink);
}

static kt_status kafka_open(const kt_component *context, const kt_sink_place *place, void **out,
                            kt_error *err)
{
    const kafka_conf *conf = context->conf;
    kafka_sink *sink = calloc(1, sizeof *sink);
    if (!sink)
        return kt_fail_nomem(err);
    kt_pipeline *pipeline = &sink->pipeline;
    kt_kafka_link *link = &pipeline->link;
    *link = (kt_kafka_link){.context = context, .place = *place, .maker.rules = &conf->rules};
    pipeline->batch_size = conf->batch_size;
    pipeline->max_events = conf->max_in_flight;
    kt_status rc;
    if ((rc = name_letters(context, &sink->letters_path, err)) != KT_OK ||
        (rc = kt_record_maker_init(&link->maker, err)) != KT_OK ||
        (rc = kt_bell_open(&link->landed, err)) != KT_OK ||
        (rc = open_producer(link, conf, err)) != KT_OK) {
        kafka_close(sink);
        return rc;
    }
    pipeline->letters = (kt_dead_letters){
        .sink = context,
        .path = sink->letters_path.data,
        .max_bytes = conf->letters_max_bytes,
        .when_full = conf->letters_when_full,
    };
    *out = sink;
    return KT_OK;
}

static kt_sink_result kafka_process(void *self, kt_error *err)
{
    kafka_sink *sink = self;
    return kt_pipeline_turn(&sink->pipeline, err);
}

static int64_t kafka_tend(void *self)
{
    kafka_sink *sink = self;
    return kt_pipeline_tend(&sink->pipeline);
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
