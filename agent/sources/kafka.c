/*
 * The Kafka source. Its feed reads and commits on a thread of its own, so the source's thread is
 * free to wait for room in a channel. Chunks pass between the two one at a time.
 */
#include "agent/kafka/feed.h"
#include "agent/sources/source.h"
#include "base/error.h"
#include "regex/regex.h"

#include <poll.h>
#include <stdlib.h>

typedef struct {
    kt_kafka_client_conf client;
    char *topics;
    char *pattern;
    int64_t batch_size;
    kt_event_rules rules;
} kafka_conf;

static const char no_polling[] = "The source is woken when records arrive.";

static const kt_prop props[] = {
    {.name = "kafka.bootstrap.servers",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, client.servers),
     .help = "Brokers, as `host:port`, separated by commas. Required without `zookeeperConnect`."},
    {.name = "zookeeperConnect",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, client.zookeeper),
     .help = "The cluster's ZooKeeper, where brokers are looked up if none are given."},
    {.name = "migrateZookeeperOffsets",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, client.migrate_offsets),
     .help = "Whether a partition without a commit begins at the group's offset in ZooKeeper."},
    {.name = "kafka.topics",
     .old_name = "topic",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, topics),
     .help = "Topics, separated by commas. Required without `kafka.topics.regex`."},
    {.name = "kafka.topics.regex",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, pattern),
     .help = "Reads the topics whose whole name matches, instead."},
    {.name = KT_CONSUMER_PREFIX "group.id",
     .old_name = "groupId",
     .type = KT_PROP_STRING,
     .fallback = KT_DEFAULT_GROUP,
     .offset = offsetof(kafka_conf, client.group),
     .help = "The group, whose members share the partitions."},
    {.name = KT_CONSUMER_PREFIX "enable.auto.commit",
     .type = KT_PROP_UNUSED,
     .help = "An offset is committed once its event is safe, and no sooner."},
    {.name = KT_CONSUMER_PREFIX,
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, client.consumer),
     .help = "Any other consumer property, security included."},
    {.name = "batchSize",
     .type = KT_PROP_INT,
     .fallback = "1000",
     .min = 1,
     .max = INT32_MAX,
     .offset = offsetof(kafka_conf, batch_size),
     .help = "The most events in one put."},
    {.name = "batchDurationMillis",
     .type = KT_PROP_UNUSED,
     .help = "Records that have arrived are put at once."},
    {.name = "useFlumeEventFormat",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(kafka_conf, rules.flume_format),
     .help = "Whether the value is the whole event in Avro, rather than its body."},
    {.name = "setTopicHeader",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, rules.add_topic),
     .help = "Whether to name the record's topic in a header."},
    {.name = "topicHeader",
     .type = KT_PROP_STRING,
     .fallback = "topic",
     .offset = offsetof(kafka_conf, rules.topic_header),
     .help = "That header."},
    {.name = "header.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, rules.headers),
     .help = "`header.A = B` copies the record's header B to the event's header A."},
    {.name = "backoffSleepIncrement", .type = KT_PROP_UNUSED, .help = no_polling},
    {.name = "maxBackoffSleep", .type = KT_PROP_UNUSED, .help = no_polling},
    {0},
};

/* As in Flume, an empty value is none. */
static void unset_if_empty(char **value)
{
    if (*value && !**value) {
        free(*value);
        *value = NULL;
    }
}

static void check_topics(kt_review *review, const kafka_conf *conf)
{
    kt_error err;
    if (conf->pattern) {
        kt_regex *regex = NULL;
        if (kt_regex_compile(conf->pattern, &regex, &err) != KT_OK)
            kt_review_fault(review, "kafka.topics.regex", "%s", err.message);
        kt_regex_free(regex);
        if (conf->topics)
            kt_review_warn(review, "kafka.topics", "ignored, as kafka.topics.regex is set");
        return;
    }
    size_t count = 0;
    kt_span rest = kt_span_of(conf->topics ? conf->topics : ""), name;
    for (; kt_list_next(&rest, ',', &name); count++) {
        char *topic = kt_span_dup(name);
        if (topic && kt_topic_name_check(topic, &err) != KT_OK)
            kt_review_fault(review, "kafka.topics", "%s", err.message);
        free(topic);
    }
    if (count == 0)
        kt_review_fault(review, NULL, "kafka.topics or kafka.topics.regex must be set");
}

static void kafka_check(kt_review *review, void *values)
{
    kafka_conf *conf = values;
    conf->rules.add_origin = true;
    unset_if_empty(&conf->pattern);
    unset_if_empty(&conf->client.servers);
    unset_if_empty(&conf->client.zookeeper);
    check_topics(review, conf);
    kt_review_batch_size(review, "batchSize", conf->batch_size);
    if (conf->client.servers || conf->client.zookeeper)
        kt_kafka_client_check(review, &conf->client, KT_ROLE_CONSUMER);
    else
        kt_review_fault(review, NULL, "kafka.bootstrap.servers must be set");
}

static void kafka_describe(const void *values, kt_buffer *out)
{
    const kafka_conf *conf = values;
    const kt_kafka_client_conf *client = &conf->client;
    kt_buffer_printf(out, "topics %s at %s%s", conf->pattern ? conf->pattern : conf->topics,
                     client->servers ? "" : "ZooKeeper ",
                     client->servers ? client->servers : client->zookeeper);
}

typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
    kt_feed *feed;
    kt_chunk *_Atomic next;
    kt_bell *arrived;
} kafka_source;

static bool has_room(void *self)
{
    kafka_source *source = self;
    return !source->next && !kt_bell_rung(source->context->stop);
}

static void deliver(void *self, kt_chunk *chunk, kt_journal_entry *entry)
{
    (void)entry;
    kafka_source *source = self;
    source->next = chunk;
    kt_bell_ring(source->arrived);
}

static kt_status kafka_open(const kt_component *context, kt_outlet *outlet, void **out,
                            kt_error *err)
{
    const kafka_conf *conf = context->conf;
    kafka_source *source = calloc(1, sizeof *source);
    if (!source)
        return kt_fail_nomem(err);
    source->context = context;
    source->outlet = outlet;
    kt_feed_plan plan = {
        .context = context,
        .client = &conf->client,
        .topics = conf->topics,
        .pattern = conf->pattern,
        .rules = &conf->rules,
        .batch_size = (size_t)conf->batch_size,
        .has_room = has_room,
        .deliver = deliver,
        .owner = source,
    };
    kt_status rc;
    if ((rc = kt_bell_open(&source->arrived, err)) != KT_OK ||
        (rc = kt_feed_start(&plan, &source->feed, err)) != KT_OK) {
        kt_bell_close(source->arrived);
        free(source);
        return rc;
    }
    *out = source;
    return KT_OK;
}

static kt_status kafka_run(void *self, kt_error *err)
{
    (void)err;
    kafka_source *source = self;
    const kafka_conf *conf = source->context->conf;
    struct pollfd bells[] = {
        {.fd = kt_bell_fd(source->arrived), .events = POLLIN},
        {.fd = kt_bell_fd(source->context->stop), .events = POLLIN},
    };
    while (!kt_bell_rung(source->context->stop)) {
        kt_bell_clear(source->arrived);
        kt_chunk *chunk = atomic_exchange(&source->next, NULL);
        if (chunk) {
            kt_feed_wake(source->feed);
            (void)kt_outlet_send(source->outlet, chunk, (size_t)conf->batch_size);
        } else {
            (void)poll(bells, KT_COUNT(bells), -1);
        }
    }
    return KT_OK;
}

static void kafka_close(void *self)
{
    kafka_source *source = self;
    kt_feed_stop(source->feed);
    kt_chunk_abandon(source->next);
    kt_feed_free(source->feed);
    kt_bell_close(source->arrived);
    free(source);
}

const kt_source_type kt_source_kafka = {
    .component =
        {
            .java_class = "org.apache.flume.source.kafka.KafkaSource",
            .summary = "Reads Kafka topics in a group, and commits offsets once events are safe.",
            .props = props,
            .conf_size = sizeof(kafka_conf),
            .check = kafka_check,
            .describe = kafka_describe,
        },
    .recovery = KT_SOURCE_REREADS,
    .open = kafka_open,
    .run = kafka_run,
    .close = kafka_close,
};
