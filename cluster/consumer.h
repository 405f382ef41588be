/*
 * A consumer that hands out records in batches. For one thread.
 *
 *     open -> describe -> add -> { poll -> use the batch -> acknowledge }... -> finish -> close
 *
 * With group.id it shares partitions with the group and commits acknowledged records, and only
 * those. Without, it never talks to a coordinator. No offset is passed over in silence.
 */
#pragma once

#include <kt/config.h>
#include <kt/record.h>

#include <stdbool.h>

#include "base/topology.h"

enum {
    KT_CONSUMER_MAX_BATCH = 1024
};

typedef struct kt_consumer kt_consumer;

typedef enum {
    KT_TIME_NONE,
    KT_TIME_CREATE,
    KT_TIME_LOG_APPEND
} kt_timestamp_type;

typedef struct {
    const char *topic;
    kt_bytes key;
    kt_bytes value;
    int64_t offset;
    int64_t timestamp_ms;
    int32_t partition;
    kt_timestamp_type timestamp_type;
    uint32_t reading;    /* for kt_consumer_settle */
    const void *message; /* the consumer's own */
} kt_consumed;

/* Valid until the next add, poll or close. */
typedef struct {
    const kt_consumed *records;
    size_t count;
    size_t out_of_window; /* records that were read as well, and left out for their timestamps */
} kt_consumed_batch;

/* A place in every partition. It becomes an offset when the partition is added. */
typedef struct {
    enum {
        KT_AT_DEFAULT,
        KT_AT_EARLIEST,
        KT_AT_LATEST,
        KT_AT_OFFSET,
        KT_AT_TIME, /* the first record that is at least so recent, or else the end */
        KT_AT_TAIL, /* so many records before the stop or the end; a start, without a group */
    } kind;
    union {
        int64_t offset;
        int64_t time_ms;
        int64_t records;
    };
} kt_position;

/* Timestamps need not rise with offsets, so positions alone cannot select a span of time. */
typedef struct {
    bool applies;
    int64_t from_ms;
    int64_t to_ms; /* exclusive */
} kt_time_window;

typedef struct {
    kt_position start;     /* the default follows auto.offset.reset; a group's commit always wins */
    kt_position stop;      /* exclusive; the default never stops */
    kt_time_window window; /* only records stamped within it are handed out; excludes a group */
    bool one_partition;
    int32_t partition; /* with one_partition, which excludes a group */

    /* For a member whose records become safe some time after it has acknowledged them. */
    struct {
        bool applies; /* only what kt_consumer_settle has been told of is committed */
        void (*on_waiting)(void *context);  /* any thread: a poll would now find something */
        void (*on_revoking)(void *context); /* within a poll: the last chance to settle */
        void *context;
    } deferred;
} kt_consumer_options;

/* `config` holds Java's consumer properties. Warnings, such as for skipped offsets, go to its log.
 */
kt_status kt_consumer_open(const kt_config *config, const kt_consumer_options *options,
                           kt_consumer **out, kt_error *err);

/* default.api.timeout.ms: how long the user is willing to wait for the cluster. */
int64_t kt_consumer_patience_ms(const kt_consumer *consumer);

/* Asks the cluster about one topic, or all for NULL. It never creates one. */
kt_status kt_consumer_describe(kt_consumer *consumer, const char *topic, int timeout_ms,
                               kt_topology *out, kt_error *err);

/* Checks that the wanted partitions of a topic in `topology` have leaders that can be reached. */
kt_status kt_consumer_check(kt_consumer *consumer, const kt_topology *topology,
                            const kt_topic_info *topic, int timeout_ms, kt_error *err);

/*
 * Starts on those partitions of `topics` that are new to the consumer. After the first call, which
 * may be empty, they count as created since the start, and are read from their first record.
 */
kt_status kt_consumer_add(kt_consumer *consumer, const kt_topic_info *const *topics, size_t count,
                          kt_error *err);

/*
 * Waits up to `timeout_ms` for a record, then takes up to `most` without waiting. The batch may be
 * empty before the time is up. KT_ESTATE unless all of the last batch was acknowledged.
 */
kt_status kt_consumer_poll(kt_consumer *consumer, size_t most, int timeout_ms,
                           kt_consumed_batch *batch, kt_error *err);

/* Header number `index`, valid as long as the record. Past the last, KT_ENOTFOUND and no message.
 */
kt_status kt_consumed_header(const kt_consumed *record, size_t index, kt_header *header,
                             kt_error *err);

/* The first `count` records of the batch are safe with the caller, and may be committed. */
void kt_consumer_acknowledge(kt_consumer *consumer, size_t count);

/* Acknowledged records of one partition, with consecutive offsets. */
typedef struct {
    const char *topic; /* a record's, which lasts as long as the consumer */
    int32_t partition;
    uint32_t reading; /* changes when the partition is read anew, which voids earlier runs */
    int64_t offset;
    size_t count;
} kt_consumed_run;

/* With `deferred`: the run may be committed. Each record is settled once, in the order read. */
void kt_consumer_settle(kt_consumer *consumer, kt_consumed_run run);

/* Commits now, rather than when auto.commit.interval.ms is over. */
kt_status kt_consumer_commit(kt_consumer *consumer, kt_error *err);

/* Whether a poll would find something, without waiting. */
bool kt_consumer_has_waiting(const kt_consumer *consumer);

/* While a member is held back its polls keep it in the group, and bring no records. */
kt_status kt_consumer_hold_back(kt_consumer *consumer, bool held_back, kt_error *err);

/* Between add and the next poll: where a partition begins if the group has no commit for it. */
void kt_consumer_start_at(kt_consumer *consumer, const char *topic, int32_t partition,
                          int64_t offset);

/* Whether it is waiting for its share of a group's partitions. */
bool kt_consumer_joining(const kt_consumer *consumer);

/* Whether it has been given that share, which may be empty. */
bool kt_consumer_assigned(const kt_consumer *consumer);

/* Whether every partition that it holds has reached the stop position. */
bool kt_consumer_at_stop(kt_consumer *consumer);

/* How many offsets were deleted before they could be read. */
int64_t kt_consumer_skipped(const kt_consumer *consumer);

/* Commits what was acknowledged. Only close may follow. */
kt_status kt_consumer_finish(kt_consumer *consumer, kt_error *err);

/* Leaves the group, without committing. Accepts NULL. */
void kt_consumer_close(kt_consumer *consumer);
