/*
 * What the consumer_*.c files share.
 *
 * librdkafka never chooses an offset: it is always told where to start, and reports rather than
 * resets one that is out of range. Anything but a record ends the batch and is handled by the next
 * poll, so rebalances and commits only ever see positions with nothing outstanding before them.
 */
#pragma once

#include "cluster/client.h"
#include "cluster/consumer.h"

#define KT_NO_OFFSET (-1)
#define KT_NO_STOP INT64_MAX

/* The search for a partition's last records: see consumer_tail.c. */
typedef struct {
    int64_t first;     /* of the log */
    int64_t real_stop; /* the cursor's, which marks the end of each stretch meanwhile */
    int64_t missing;   /* records yet to be found before the cursor's start; 0 ends the search */
    int64_t width;     /* of the next stretch, in offsets */
    int64_t from;      /* the stretch being counted */
    int64_t until;
    int64_t seen;    /* records in it so far */
    int64_t surplus; /* on its second reading, how many of them are too early */
} kt_tail_search;

typedef struct {
    const char *name; /* the topic's */
    rd_kafka_topic_t *topic;
    int32_t id;
    int64_t start;         /* where to begin if the group has no commit */
    int64_t stop;          /* the first offset that is not wanted */
    int64_t position;      /* all before it has been acknowledged, or holds no record */
    int64_t committed;     /* the group's offset when last read or written */
    int64_t dropped_until; /* past the last record outside the window, until `position` follows */
    size_t unsettled;      /* records before `position` that a deferring caller has yet to settle */
    int64_t settled_until; /* while there are any: none is before this */
    uint32_t reading;
    kt_tail_search tail;
    bool held;   /* being fetched for us */
    bool paused; /* fetching has run past `stop` */
} kt_cursor;

typedef struct {
    rd_kafka_topic_t *handle;
    kt_cursor *cursors; /* indexed by partition number */
    size_t count;
    size_t capacity;
} kt_consumer_topic;

typedef struct {
    size_t topic;
    size_t partition;
} kt_cursor_walk;

/* What has been taken from librdkafka's queue since its fetchers were last woken. */
typedef struct {
    size_t records;
    size_t bytes;
} kt_fetch_credit;

struct kt_consumer {
    kt_settings *settings;
    kt_consumer_options options;
    kt_client *client;
    rd_kafka_t *handle;
    rd_kafka_queue_t *queue;
    kt_fetch_credit credit;

    kt_consumer_topic *topics; /* sorted by name */
    size_t topic_count;
    size_t topic_capacity;
    bool started; /* partitions found from now on are new ones */
    int64_t skipped;
    kt_cursor_walk unfinished; /* where a cursor was last found short of its stop; only a hint */
    bool has_dropped;          /* records, since positions last passed the dropped ones */

    bool grouped;
    bool assigned;
    bool held_back; /* records are dropped, and fetched again afterwards */
    int64_t next_commit;
    int64_t polled_at; /* 0 before the first poll */

    rd_kafka_event_t *pending; /* the event that ended the batch */
    size_t count;
    size_t out_of_window;
    size_t acknowledged;
    kt_consumed records[KT_CONSUMER_MAX_BATCH];
    struct {
        rd_kafka_event_t *event;
        kt_cursor *cursor;
    } origins[KT_CONSUMER_MAX_BATCH];
};

/* consumer_cursors.c. Adding a partition moves that topic's cursors. */

/* Every cursor in turn, starting from a zeroed walk; then NULL. */
kt_cursor *kt_cursor_next(const kt_consumer *consumer, kt_cursor_walk *walk);
kt_cursor *kt_cursor_find(const kt_consumer *consumer, const char *topic, int32_t partition);

/* Finds it, or makes one for a partition that was created after the start. */
kt_status kt_cursor_obtain(kt_consumer *consumer, const char *topic, int32_t partition,
                           kt_cursor **out, kt_error *err);
void kt_cursors_free(kt_consumer *consumer);

/* A list of just this partition at its position, for the caller to destroy. */
rd_kafka_topic_partition_list_t *kt_cursor_list(const kt_cursor *cursor);

/* consumer_deferred.c */

void kt_cursor_acknowledge(const kt_consumer *consumer, kt_cursor *cursor, int64_t offset);
int64_t kt_cursor_committable(const kt_cursor *cursor);

/* Moves the position to where reading begins anew. */
void kt_cursor_jump(kt_cursor *cursor, int64_t offset);

/* Passes the options' on_waiting to librdkafka, or takes it back. */
void kt_deferred_listen(kt_consumer *consumer, bool listening);

/* consumer_offsets.c */

/* Turns the options' start and stop into offsets, in the cursors of these partitions. */
kt_status kt_offsets_resolve(kt_consumer *consumer, rd_kafka_topic_partition_list_t *partitions,
                             kt_error *err);

/* Moves a position that has fallen outside the log back into it, and says what that passes over. */
kt_status kt_offsets_recover(kt_consumer *consumer, kt_cursor *cursor, kt_error *err);

/* consumer_tail.c */

/* Asks that the cursor's start be moved back over so many records, but not beyond `first`. */
void kt_tail_begin(kt_cursor *cursor, int64_t records, int64_t first);

/* Does that for every cursor, by reading. None may be fetching, and none is afterwards. */
kt_status kt_tail_find(kt_consumer *consumer, kt_error *err);

/* consumer_fetch.c */

/* Sizes the read-ahead, except for what `config` sets itself. */
void kt_fetch_configure(rd_kafka_conf_t *conf, const kt_config *config);

/* Call after taking records from the queue; `drained` if that emptied it. */
void kt_fetch_resume(kt_consumer *consumer, kt_fetch_credit taken, bool drained);

/* Starts, or restarts, fetching at the cursor's position. For a consumer without a group. */
kt_status kt_fetch_start(kt_consumer *consumer, kt_cursor *cursor, kt_error *err);
void kt_fetch_stop_all(kt_consumer *consumer);
void kt_fetch_set_paused(kt_consumer *consumer, kt_cursor *cursor, bool paused);

/* consumer_group.c */

kt_status kt_group_subscribe(kt_consumer *consumer, kt_error *err);
kt_status kt_group_rebalance(kt_consumer *consumer, rd_kafka_event_t *event, kt_error *err);
kt_status kt_group_restart(kt_consumer *consumer, kt_cursor *cursor, kt_error *err);
kt_status kt_group_commit(kt_consumer *consumer, kt_error *err);

/* The partitions being fetched, at their positions, for the caller to destroy. */
rd_kafka_topic_partition_list_t *kt_group_positions(const kt_consumer *consumer);

/* By our own clock: librdkafka's event for it may wait behind records that are never polled. */
void kt_group_warn_of_stall(const kt_consumer *consumer);

/* A failure is only a warning, as the next commit makes up for it. */
void kt_group_commit_if_due(kt_consumer *consumer);
/* False if the group did not let go in time. */
bool kt_group_leave(kt_consumer *consumer);

/* consumer_poll.c */

void kt_batch_release(kt_consumer *consumer);
