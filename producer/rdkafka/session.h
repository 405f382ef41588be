/*
 * One librdkafka producer handle and the records inside it. The engine replaces a session that has
 * had a fatal error. Only `client` and `references` are for threads other than the engine's.
 */
#pragma once

#include "cluster/client.h"
#include "producer/rdkafka/staging.h"

/* librdkafka takes at most this many in one call. */
#define KT_HANDOFF_MAX 512

/*
 * RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD: the broker refused the batch for another record.
 * By number, since kt may be built with a librdkafka that lacks it and run with one that has it.
 */
#define KT_RDKAFKA_BATCH_REFUSED (-138)

/* The staged records of one partition, while they are being handed over. */
typedef struct {
    kt_staged *tail;
} kt_session_lane;

typedef struct {
    rd_kafka_topic_t *handle;
    kt_session_lane *lanes; /* by partition */
    size_t lane_count;
} kt_session_topic;

/* A ticket's home while librdkafka has its record. */
typedef union kt_session_slot {
    kt_ticket ticket;
    union kt_session_slot *next_free;
} kt_session_slot;

typedef struct kt_slab kt_slab;

/* The last failure that was put into words, since thousands of records share one. */
typedef struct {
    rd_kafka_resp_err_t code;
    const char *topic; /* compared by address */
    int32_t partition;
    int64_t expires_at;
    int64_t next_inquiry_at;
    kt_error error;
} kt_session_verdict;

typedef struct {
    int64_t linger_ms;
    int64_t batch_size;
    kt_engine_host host;
    /* Called on librdkafka's threads, with its queue locked, when events begin to wait. */
    void (*wake)(rd_kafka_t *handle, void *context);
    void *wake_context;
} kt_session_options;

typedef struct {
    kt_client *client;
    int references; /* under the engine's lock */

    const kt_settings *settings;
    kt_session_options options;
    rd_kafka_queue_t *events;
    size_t unreported;
    bool abandoned; /* purges are the application's doing */
    kt_session_verdict verdict;

    kt_session_topic *topics; /* by route index */
    size_t topic_count;
    kt_staged **lane_heads; /* the lanes in use, in order of first record */
    size_t lane_head_capacity;
    kt_session_slot *free_slots;
    kt_slab *slabs;
    rd_kafka_message_t messages[KT_HANDOFF_MAX];
} kt_session;

kt_status kt_session_open(const kt_settings *settings, const kt_session_options *options,
                          kt_session **out, kt_error *err);

/* Nothing may be unreported: librdkafka would drop it in silence. */
void kt_session_close(kt_session *session);

/* True after a fatal error, from which librdkafka does not recover. */
bool kt_session_broken(const kt_session *session);

/* NULL when out of memory. */
kt_session_slot *kt_session_take_slot(kt_session *session);

static inline void kt_session_return_slot(kt_session *session, kt_session_slot *slot)
{
    slot->next_free = session->free_slots;
    session->free_slots = slot;
}

/* In handoff.c. Gives librdkafka every record, a partition at a time, or reports it failed. */
void kt_session_hand_over(kt_session *session, kt_staging_block *blocks);

/* In reports.c. */

/* Reports whatever librdkafka has finished with, waiting up to the timeout for the first. */
void kt_session_report(kt_session *session, int timeout_ms);

/* Fails every record that librdkafka holds, and reports them all before it returns. */
void kt_session_purge(kt_session *session);

/* Report records that librdkafka never held. */
void kt_session_fail(kt_session *session, const kt_staged *staged, const kt_error *cause);
void kt_session_fail_all(kt_session *session, kt_staging_block *blocks, const kt_error *cause);

/* In verdict.c. Valid until the next call. May ask the cluster, for a bounded time. */
const kt_error *kt_session_explain(kt_session *session, rd_kafka_resp_err_t code, const char *topic,
                                   int32_t partition);
