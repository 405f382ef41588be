/*
 * A member of a consumer group, on a thread of its own, for the Kafka source and channel. It turns
 * records into chunks and commits their offsets once they are safe. It stays in its group for as
 * long as its owner has no room, and after any failure begins again from the last commit.
 */
#pragma once

#include "agent/kafka/client.h"
#include "agent/kafka/events.h"
#include "agent/kafka/journal.h"

typedef struct kt_feed kt_feed;

/* What it points to outlives the feed. */
typedef struct {
    const kt_component *context;
    const kt_kafka_client_conf *client;
    const char *topics;  /* separated by commas */
    const char *pattern; /* used instead, if not NULL */
    const kt_event_rules *rules;
    size_t batch_size;

    /* On the feed's thread, and never waiting. `deliver` follows a yes, and takes over the hold. */
    bool (*has_room)(void *owner);
    void (*deliver)(void *owner, kt_chunk *chunk, kt_journal_entry *entry);
    void *owner;
} kt_feed_plan;

/* Waits for no broker. */
kt_status kt_feed_start(const kt_feed_plan *plan, kt_feed **out, kt_error *err);

/* Any thread: the owner may have room again. */
void kt_feed_wake(kt_feed *feed);

/* Commits what is safe and leaves the group. Nothing is delivered afterwards. */
void kt_feed_stop(kt_feed *feed);

/* After the stop, once every chunk has settled. */
void kt_feed_free(kt_feed *feed);
