/*
 * Keeping librdkafka's fetchers busy, in little memory.
 *
 * librdkafka unpacks a whole response at once, into some 300 bytes a record on top of the data, and
 * checks its queue's limits only before the next request. So the fetch size matters as much as the
 * limits do: a response may be compressed fifty to one. A broker always sends at least one batch,
 * so records larger than a fetch still arrive.
 */
#include "cluster/consumer_state.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cluster/diagnose.h"

enum {
    FETCH_BYTES = 128 * 1024,
    QUEUE_RECORDS = 16 * 1024,
    QUEUE_KIB = 4 * 1024,
    FIRST_WITH_QUEUE_BACKOFF = 0x02020000,
};

static const struct {
    const char *name;
    const char *other_name; /* the user may have set it by either */
    int value;
} defaults[] = {
    {"fetch.max.bytes", "message.max.bytes", FETCH_BYTES},
    {"message.max.bytes", NULL, 1000}, /* only a floor for fetch.max.bytes in a consumer */
    {"queued.min.messages", NULL, QUEUE_RECORDS},
    {"queued.max.messages.kbytes", NULL, QUEUE_KIB},
    {"fetch.queue.backoff.ms", NULL, 1}, /* unknown before 2.2: see wake_fetchers */
    /* An idle partition's long poll holds up every other request to its broker. */
    {"fetch.wait.max.ms", "fetch.max.wait.ms", 100},
};

void kt_fetch_configure(rd_kafka_conf_t *conf, const kt_config *config)
{
    for (size_t i = 0; i < KT_COUNT(defaults); i++) {
        if (kt_config_get(config, defaults[i].name) ||
            (defaults[i].other_name && kt_config_get(config, defaults[i].other_name)))
            continue;
        char value[16];
        snprintf(value, sizeof value, "%d", defaults[i].value);
        rd_kafka_conf_set(conf, defaults[i].name, value, NULL, 0);
    }
}

/*
 * Before 2.2, a fetcher that finds the queue full sleeps for a second however soon it drains, which
 * would allow one queue of records a second. The one call that wakes it without discarding what is
 * queued or in flight is setting the SASL credentials, so they are set to what they already are.
 */
static void wake_fetchers(kt_consumer *consumer)
{
    const char *user = kt_config_get(consumer->settings->rdkafka, "sasl.username");
    const char *password = kt_config_get(consumer->settings->rdkafka, "sasl.password");
    rd_kafka_error_destroy(rd_kafka_sasl_set_credentials(consumer->handle, user ? user : "",
                                                         password ? password : ""));
}

void kt_fetch_resume(kt_consumer *consumer, kt_fetch_credit taken, bool drained)
{
    if (rd_kafka_version() >= FIRST_WITH_QUEUE_BACKOFF)
        return;
    kt_fetch_credit *credit = &consumer->credit;
    credit->records += taken.records;
    credit->bytes += taken.bytes;
    if ((drained && credit->records > 0) || credit->records >= QUEUE_RECORDS / 4 ||
        credit->bytes / 1024 >= QUEUE_KIB / 4) {
        wake_fetchers(consumer);
        *credit = (kt_fetch_credit){0};
    }
}

/* librdkafka's assign wants a group.id and looks for its coordinator; this older call does not. */
kt_status kt_fetch_start(kt_consumer *consumer, kt_cursor *cursor, kt_error *err)
{
    if (cursor->held)
        rd_kafka_consume_stop(cursor->topic, cursor->id);
    cursor->dropped_until = 0;
    cursor->held = rd_kafka_consume_start_queue(cursor->topic, cursor->id, cursor->position,
                                                consumer->queue) == 0;
    return cursor->held ? KT_OK : kt_client_fail(consumer->client, rd_kafka_last_error(), err);
}

void kt_fetch_stop_all(kt_consumer *consumer)
{
    kt_cursor *cursor;
    for (kt_cursor_walk walk = {0}; (cursor = kt_cursor_next(consumer, &walk));) {
        if (cursor->held)
            rd_kafka_consume_stop(cursor->topic, cursor->id);
        cursor->held = false;
    }
}

/* Pausing only saves traffic, so its failure does not matter. */
void kt_fetch_set_paused(kt_consumer *consumer, kt_cursor *cursor, bool paused)
{
    if (cursor->paused == paused)
        return;
    rd_kafka_topic_partition_list_t *list = kt_cursor_list(cursor);
    if (paused)
        rd_kafka_pause_partitions(consumer->handle, list);
    else
        rd_kafka_resume_partitions(consumer->handle, list);
    rd_kafka_topic_partition_list_destroy(list);
    cursor->paused = paused;
}
