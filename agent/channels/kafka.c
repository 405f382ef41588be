/*
 * The Kafka channel. Its two halves meet only in the topic: a put is written and acknowledged, and
 * while the channel has sinks a feed reads ahead for their takes.
 */
#include "agent/channels/kafka_backlog.h"
#include "agent/channels/kafka_writer.h"
#include "agent/kafka/feed.h"
#include "agent/kafka/rows.h"
#include "base/error.h"

#include <stdlib.h>

typedef struct {
    kt_kafka_client_conf client;
    kt_record_rules records;
    kt_letters_conf letters;
    bool read_smallest;
} kafka_conf;

static const char no_limit[] = "Only the topic's retention limits this channel.";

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
     .fallback = "flume-channel",
     .offset = offsetof(kafka_conf, records.topic),
     .help = "The topic that holds the events."},
    {.name = "parseAsFlumeEvent",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, records.flume_format),
     .help = "Whether the value is the whole event in Avro, rather than its body."},
    KT_KAFKA_PARTITION_ROWS(offsetof(kafka_conf, records)),
    {.name = KT_PRODUCER_PREFIX "acks",
     .type = KT_PROP_STRING,
     .fallback = "all",
     .offset = offsetof(kafka_conf, client.acks),
     .help = "Who must have a record before its put is done: `0`, `1` (the leader), `all`."},
    {.name = KT_PRODUCER_PREFIX,
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, client.producer),
     .help = "Any other producer property, security included."},
    {.name = KT_CONSUMER_PREFIX "group.id",
     .old_name = "groupId",
     .type = KT_PROP_STRING,
     .fallback = KT_DEFAULT_GROUP,
     .offset = offsetof(kafka_conf, client.group),
     .help = "The group, whose members share the events."},
    {.name = KT_CONSUMER_PREFIX "auto.offset.reset",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, client.offset_reset),
     .help = "Where a group without a commit begins: `earliest` (the default), `latest`, `none`."},
    {.name = "readSmallestOffset",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, read_smallest),
     .help = "The old way to say that: `false` stands for `latest`."},
    {.name = KT_CONSUMER_PREFIX "enable.auto.commit",
     .type = KT_PROP_UNUSED,
     .help = "An offset is committed once a sink has committed its event, and no sooner."},
    {.name = KT_CONSUMER_PREFIX,
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kafka_conf, client.consumer),
     .help = "Any other consumer property, security included."},
    {.name = "zookeeperConnect",
     .type = KT_PROP_STRING,
     .offset = offsetof(kafka_conf, client.zookeeper),
     .help = "The cluster's ZooKeeper, for `migrateZookeeperOffsets`."},
    {.name = "migrateZookeeperOffsets",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(kafka_conf, client.migrate_offsets),
     .help = "Whether a partition without a commit begins at the group's offset in ZooKeeper."},
    {.name = "kafka.pollTimeout",
     .type = KT_PROP_UNUSED,
     .help = "Sinks are woken when records arrive."},
    {.name = "capacity", .type = KT_PROP_UNUSED, .help = no_limit},
    {.name = "transactionCapacity", .type = KT_PROP_UNUSED, .help = no_limit},
    {.name = "keep-alive", .type = KT_PROP_UNUSED, .help = no_limit},
    KT_DEAD_LETTER_PROPS(offsetof(kafka_conf, letters)),
    {0},
};

/* Security is given for each half, and one that is given none would connect without it. */
static bool sets_security(const kt_prop_family *family)
{
    for (size_t i = 0; i < family->count; i++)
        if (strcmp(family->items[i].name, "security.protocol") == 0)
            return !kt_span_is_nocase(kt_span_of(family->items[i].value), "PLAINTEXT");
    return false;
}

static void kafka_check(kt_review *review, void *values)
{
    kafka_conf *conf = values;
    kt_kafka_client_conf *client = &conf->client;
    kt_error err;
    if (!client->offset_reset &&
        !(client->offset_reset = strdup(conf->read_smallest ? "earliest" : "latest")))
        kt_review_fault(review, NULL, "out of memory");
    if (kt_topic_name_check(conf->records.topic, &err) != KT_OK)
        kt_review_fault(review, "kafka.topic", "%s", err.message);
    if (!*client->servers) {
        kt_review_fault(review, "kafka.bootstrap.servers", "names no broker");
        return;
    }
    kt_kafka_client_check(review, client, KT_ROLE_PRODUCER);
    kt_kafka_client_check(review, client, KT_ROLE_CONSUMER);
    bool puts_secured = sets_security(&client->producer);
    if (puts_secured != sets_security(&client->consumer))
        kt_review_warn(review, NULL, "%ssecurity.protocol is not set, so %s would use plain text",
                       puts_secured ? KT_CONSUMER_PREFIX : KT_PRODUCER_PREFIX,
                       puts_secured ? "takes" : "puts");
}

static void kafka_describe(const void *values, kt_buffer *out)
{
    const kafka_conf *conf = values;
    kt_buffer_printf(out, "topic %s at %s", conf->records.topic, conf->client.servers);
}

static kt_channel_limits kafka_limits(const void *conf)
{
    (void)conf;
    return (kt_channel_limits){.transaction_capacity = INT32_MAX, .durable = true};
}

typedef struct {
    kt_channel base;
    kt_kafka_writer *writer;
    kt_event_rules rules;
    kt_backlog backlog;
    kt_feed *feed; /* while there are sinks */
} kafka_channel;

static kafka_channel *self_of(kt_channel *channel)
{
    return (kafka_channel *)channel;
}

static kt_status kafka_open(const kt_component *context, kt_channel **out, kt_error *err)
{
    const kafka_conf *conf = context->conf;
    kafka_channel *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    kt_status rc = kt_kafka_writer_open(context, &conf->client, &conf->records, &conf->letters,
                                        &self->writer, err);
    if (rc != KT_OK) {
        free(self);
        return rc;
    }
    self->rules.flume_format = conf->records.flume_format;
    kt_backlog_init(&self->backlog);
    *out = &self->base;
    return KT_OK;
}

static bool has_room(void *channel)
{
    return kt_backlog_has_room(&self_of(channel)->backlog);
}

static void deliver(void *channel, kt_chunk *chunk, kt_journal_entry *entry)
{
    kt_backlog_add(&self_of(channel)->backlog, chunk, entry);
    kt_channel_announce(channel);
}

static kt_status start_fetching(kt_channel *channel, kt_error *err)
{
    const kafka_conf *conf = channel->context->conf;
    kt_feed_plan plan = {
        .context = channel->context,
        .client = &conf->client,
        .topics = conf->records.topic,
        .rules = &self_of(channel)->rules,
        .batch_size = KT_CONSUMER_MAX_BATCH,
        .has_room = has_room,
        .deliver = deliver,
        .owner = channel,
    };
    return kt_feed_start(&plan, &self_of(channel)->feed, err);
}

static void stop_fetching(kt_channel *channel)
{
    kafka_channel *self = self_of(channel);
    if (!self->feed)
        return;
    kt_feed_stop(self->feed);
    kt_backlog_clear(&self->backlog);
    kt_feed_free(self->feed);
    self->feed = NULL;
}

static void wind_down(kt_channel *channel)
{
    kt_backlog_wind_down(&self_of(channel)->backlog);
}

static kt_status kafka_put(kt_channel *channel, kt_slice slice, kt_error *err)
{
    return kt_kafka_writer_put(self_of(channel)->writer, slice, err);
}

static kt_status kafka_take(kt_channel *channel, size_t most, kt_take *take, kt_error *err)
{
    kafka_channel *self = self_of(channel);
    kt_status rc = kt_backlog_take(&self->backlog, most, take, err);
    if (take->count > 0)
        kt_feed_wake(self->feed);
    return rc;
}

static void kafka_commit(kt_channel *channel, kt_take *take)
{
    kt_backlog_commit(&self_of(channel)->backlog, take);
}

static void kafka_rollback(kt_channel *channel, kt_take *take)
{
    kt_count(channel->context->counters, KT_ROLLBACK, 1);
    kt_backlog_rollback(&self_of(channel)->backlog, take);
}

static int64_t kafka_size(kt_channel *channel)
{
    return kt_backlog_size(&self_of(channel)->backlog);
}

static void kafka_close(kt_channel *channel)
{
    kafka_channel *self = self_of(channel);
    stop_fetching(channel);
    kt_backlog_free(&self->backlog);
    kt_kafka_writer_close(self->writer);
    free(self);
}

const kt_channel_type kt_channel_kafka = {
    .component =
        {
            .java_class = "org.apache.flume.channel.kafka.KafkaChannel",
            .summary = "Keeps events in a Kafka topic. It may have only sources, or only sinks.",
            .props = props,
            .conf_size = sizeof(kafka_conf),
            .check = kafka_check,
            .describe = kafka_describe,
        },
    .limits = kafka_limits,
    .open = kafka_open,
    .put = kafka_put,
    .take = kafka_take,
    .commit = kafka_commit,
    .rollback = kafka_rollback,
    .size = kafka_size,
    .start_fetching = start_fetching,
    .stop_fetching = stop_fetching,
    .wind_down = wind_down,
    .close = kafka_close,
};
