/* A consumer's life: opening, taking on partitions, closing. */
#include "cluster/consumer_state.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/thread.h"
#include "cluster/diagnose.h"

typedef rd_kafka_topic_partition_list_t partition_list;

typedef struct {
    const kt_config *config;
} adjustment;

static void adjust(rd_kafka_conf_t *conf, void *context)
{
    static const char *const fixed[][2] = {
        {"enable.auto.commit", "false"},       {"enable.auto.offset.store", "false"},
        {"auto.offset.reset", "error"},        {"enable.partition.eof", "true"},
        {"allow.auto.create.topics", "false"},
    };
    for (size_t i = 0; i < KT_COUNT(fixed); i++)
        rd_kafka_conf_set(conf, fixed[i][0], fixed[i][1], NULL, 0);
    rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_REBALANCE);
    kt_fetch_configure(conf, ((const adjustment *)context)->config);
}

static kt_status connect_client(kt_consumer *consumer, const kt_config *config, kt_error *err)
{
    kt_status rc = kt_settings_resolve(config, KT_ROLE_CONSUMER, &consumer->settings, err);
    if (rc != KT_OK)
        return rc;
    consumer->grouped = consumer->settings->consumer.group_id != NULL;
    if (consumer->grouped && consumer->options.one_partition)
        return kt_fail(err, KT_EINVAL, "a member of a group cannot choose its partition");
    if (consumer->grouped &&
        (consumer->options.window.applies || consumer->options.start.kind == KT_AT_TAIL))
        return kt_fail(err, KT_EINVAL, "a member of a group cannot leave records out");

    rc = kt_client_open(consumer->settings, adjust, &(adjustment){config}, &consumer->client, err);
    if (rc != KT_OK)
        return rc;
    consumer->handle = kt_client_handle(consumer->client);
    consumer->queue = consumer->grouped ? rd_kafka_queue_get_consumer(consumer->handle)
                                        : rd_kafka_queue_new(consumer->handle);
    kt_deferred_listen(consumer, true);
    return kt_client_connect(consumer->client, err);
}

kt_status kt_consumer_open(const kt_config *config, const kt_consumer_options *options,
                           kt_consumer **out, kt_error *err)
{
    *out = NULL;
    kt_consumer *consumer = calloc(1, sizeof *consumer);
    if (!consumer)
        return kt_fail_nomem(err);
    consumer->options = *options;
    kt_status rc = connect_client(consumer, config, err);
    if (rc == KT_OK)
        *out = consumer;
    else
        kt_consumer_close(consumer);
    return rc;
}

int64_t kt_consumer_patience_ms(const kt_consumer *consumer)
{
    return consumer->settings->default_api_timeout_ms;
}

kt_status kt_consumer_describe(kt_consumer *consumer, const char *topic, int timeout_ms,
                               kt_topology *out, kt_error *err)
{
    return kt_client_metadata(consumer->client, topic, timeout_ms, out, err);
}

static int32_t wanted_partition(const kt_consumer *consumer)
{
    return consumer->options.one_partition ? consumer->options.partition : KT_ALL_PARTITIONS;
}

kt_status kt_consumer_check(kt_consumer *consumer, const kt_topology *topology,
                            const kt_topic_info *topic, int timeout_ms, kt_error *err)
{
    int32_t wanted = wanted_partition(consumer);
    for (int32_t id = 0; id < topic->partition_count; id++)
        if ((wanted == KT_ALL_PARTITIONS || wanted == id) && topic->partitions[id].leader < 0)
            return kt_fail(err, KT_EREPLICAS,
                           "%s-%" PRId32 " has no leader; start a broker that has a replica of it",
                           topic->name, id);
    return kt_client_check_leaders(consumer->client, topology, topic->name, wanted, timeout_ms,
                                   err);
}

/* Makes cursors for the topic's partitions that have none, and lists them in `added`. */
static kt_status list_new(kt_consumer *consumer, const kt_topic_info *topic, partition_list *added,
                          kt_error *err)
{
    int32_t wanted = wanted_partition(consumer);
    if (wanted >= topic->partition_count)
        return kt_fail(err, KT_ENOTFOUND,
                       "topic '%s' has no partition %" PRId32 "; its last is %" PRId32, topic->name,
                       wanted, topic->partition_count - 1);
    kt_status rc = KT_OK;
    for (int32_t id = 0; rc == KT_OK && id < topic->partition_count; id++) {
        kt_cursor *cursor = kt_cursor_find(consumer, topic->name, id);
        if (cursor || (wanted != KT_ALL_PARTITIONS && wanted != id))
            continue;
        rc = kt_cursor_obtain(consumer, topic->name, id, &cursor, err);
        rd_kafka_topic_partition_list_add(added, topic->name, id);
    }
    return rc;
}

static kt_status start_alone(kt_consumer *consumer, const partition_list *added, kt_error *err)
{
    kt_status rc = KT_OK;
    for (int i = 0; rc == KT_OK && i < added->cnt; i++) {
        kt_cursor *cursor =
            kt_cursor_find(consumer, added->elems[i].topic, added->elems[i].partition);
        cursor->position = cursor->start;
        if (cursor->position < cursor->stop)
            rc = kt_fetch_start(consumer, cursor, err);
    }
    return rc;
}

kt_status kt_consumer_add(kt_consumer *consumer, const kt_topic_info *const *topics, size_t count,
                          kt_error *err)
{
    if (consumer->acknowledged < consumer->count)
        return kt_fail(err, KT_ESTATE, "the last batch has not been acknowledged");
    kt_batch_release(consumer);
    size_t known_topics = consumer->topic_count;
    partition_list *added = rd_kafka_topic_partition_list_new(0);
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < count; i++)
        rc = list_new(consumer, topics[i], added, err);
    if (rc == KT_OK && added->cnt > 0 && !consumer->started)
        rc = kt_offsets_resolve(consumer, added, err);
    if (rc == KT_OK && !consumer->grouped)
        rc = start_alone(consumer, added, err);
    if (rc == KT_OK && consumer->grouped && consumer->topic_count > known_topics)
        rc = kt_group_subscribe(consumer, err);
    rd_kafka_topic_partition_list_destroy(added);
    consumer->started = true;
    return rc;
}

bool kt_consumer_joining(const kt_consumer *consumer)
{
    return consumer->grouped && consumer->topic_count > 0 && !consumer->assigned;
}

bool kt_consumer_assigned(const kt_consumer *consumer)
{
    return consumer->assigned;
}

static bool find_unfinished(kt_consumer *consumer, kt_cursor_walk walk)
{
    for (;;) {
        consumer->unfinished = walk;
        const kt_cursor *cursor = kt_cursor_next(consumer, &walk);
        if (!cursor || (cursor->held && cursor->position < cursor->stop))
            return cursor != NULL;
    }
}

/* It is asked after every poll, so it does not begin with the partitions that it saw finish. */
bool kt_consumer_at_stop(kt_consumer *consumer)
{
    if (consumer->options.stop.kind == KT_AT_DEFAULT || kt_consumer_joining(consumer))
        return false;
    return !find_unfinished(consumer, consumer->unfinished) &&
           !find_unfinished(consumer, (kt_cursor_walk){0});
}

int64_t kt_consumer_skipped(const kt_consumer *consumer)
{
    return consumer->skipped;
}

kt_status kt_consumer_finish(kt_consumer *consumer, kt_error *err)
{
    if (!consumer->grouped)
        return KT_OK;
    kt_group_warn_of_stall(consumer);
    return kt_group_commit(consumer, err);
}

static void *destroy(void *context)
{
    kt_consumer *consumer = context;
    kt_client_close(consumer->client);
    kt_settings_free(consumer->settings);
    free(consumer);
    return NULL;
}

void kt_consumer_close(kt_consumer *consumer)
{
    if (!consumer)
        return;
    bool still_leaving = false;
    if (consumer->handle) {
        kt_deferred_listen(consumer, false);
        kt_batch_release(consumer);
        if (consumer->grouped)
            still_leaving = !kt_group_leave(consumer);
        else
            kt_fetch_stop_all(consumer);
        rd_kafka_event_destroy(consumer->pending);
        rd_kafka_queue_destroy(consumer->queue);
        kt_cursors_free(consumer);
    }
    /* librdkafka holds on to a commit for a lost coordinator until session.timeout.ms is over. */
    pthread_t thread;
    if (still_leaving && kt_thread_start(&thread, "kt-leaving", destroy, consumer, NULL) == KT_OK)
        pthread_detach(thread);
    else
        destroy(consumer);
}
