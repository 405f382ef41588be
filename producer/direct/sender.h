/*
 * The I/O thread's state, and its parts:
 *
 *   sender.c   the loop: poll, read the answers, review the partitions, send, sleep
 *   slots.c    the partitions that have records, and which broker each waits for
 *   link.c     one broker: dialling, backing off, timeouts, and when to send
 *   flights.c  the requests in flight on a link, from their frames to their answers
 *   loading.c  which batches the next request carries
 *
 * Reports run on this thread and may be slow. So a timeout is judged by `polled_at`, up to which
 * everything that arrived has been read, while whatever starts a wait takes the clock afresh.
 */
#pragma once

#include "producer/direct/directory.h"
#include "producer/direct/outbox.h"
#include "producer/direct/request.h"

#include <sys/queue.h>

/* How long to wait before trying again what failed for lack of memory. */
enum {
    KT_STARVED_PAUSE_MS = 10
};

typedef struct kt_link kt_link;

/* One partition. What its outbox said is kept, so that a turn takes no latch of a quiet lane. */
typedef struct kt_slot {
    kt_lane *lane;
    kt_outbox *outbox;
    kt_link *link;           /* its leader's, or NULL */
    uint64_t leader_version; /* the directory's, when `link` was chosen */
    int64_t ready_at;        /* when it has a batch for `link` */
    int64_t review_at;       /* when to ask the outbox again; 0 once something has changed */
    bool active;             /* it has records; then it is in `active`, and in its link's queue */
    TAILQ_ENTRY(kt_slot) in_active;
    TAILQ_ENTRY(kt_slot) in_queue;
    SLIST_ENTRY(kt_slot) in_all;
} kt_slot;

TAILQ_HEAD(kt_slot_list, kt_slot);

typedef struct kt_link_flight {
    kt_produce_call call;
    int64_t deadline;
    STAILQ_ENTRY(kt_link_flight) in_link;
} kt_link_flight;

STAILQ_HEAD(kt_flight_list, kt_link_flight);

struct kt_link {
    kt_leader broker;
    size_t slot_count;         /* those that point here, active or not */
    struct kt_slot_list queue; /* the active ones, the least recently served first */

    kt_connection *connection; /* or NULL */
    bool established;          /* the connection has been ready */
    int16_t version;           /* of Produce, once established; -1 if none will do */
    int64_t backoff_ms;        /* 0 after a success */
    int64_t paused_until;      /* nothing is dialled or sent before */
    int64_t throttled_until;   /* the end of the latest pause for a quota, or 0 */
    int64_t used_at;

    struct kt_flight_list flights; /* the oldest first; only the newest can be partly written */
    struct kt_flight_list spares;
    int64_t flight_count;
    kt_produce_space space;
};

/* What other threads ask of a turn. */
typedef struct {
    bool hurry;
    bool abandon;
} kt_orders;

typedef struct {
    /* Borrowed, and set before kt_sender_init. */
    const kt_settings *settings;
    kt_engine_host host;
    kt_dialer *dialer;
    kt_directory *directory;
    kt_accumulator *accumulator;
    int wake_fd;

    kt_outbox_rules rules;
    int64_t polled_at;
    bool hurry;
    bool progressed; /* a request has ended in this turn */
    bool unreviewed; /* a slot has changed since the review */

    SLIST_HEAD(, kt_slot) slots;
    struct kt_slot_list active;
    kt_lane *unplaced;        /* stirred, but there was no memory for its slot */
    const kt_slot *reviewing; /* for the wording of its timeouts */
    struct {
        uint64_t directory_version;
        int64_t producer_id;
        int16_t producer_epoch;
        bool hurry;
    } reviewed; /* what the slots' times assume */

    kt_link **links;
    size_t link_count;
    size_t link_capacity;
    struct pollfd *polls; /* one for each link, then one for `wake_fd` */
    size_t poll_capacity;
} kt_sender;

/* sender.c */

/* The sender must not move afterwards. False without memory; free it even so. */
bool kt_sender_init(kt_sender *sender);
void kt_sender_free(kt_sender *sender);

/* Does all that can be done now, settles its reports, and returns when there will be more. */
int64_t kt_sender_turn(kt_sender *sender, kt_orders orders);

/* Waits until then, or until a connection, a lane or another thread has news. */
void kt_sender_sleep(kt_sender *sender, int64_t until);

/* The link to that broker, made or readdressed if need be. NULL without memory. */
kt_link *kt_sender_link(kt_sender *sender, const kt_leader *broker);

/* slots.c */

void kt_slots_init(kt_sender *sender);
void kt_slots_free(kt_sender *sender);

/* Takes in stirred lanes, follows leaders and expires records. Returns when it is next needed. */
int64_t kt_slots_review(kt_sender *sender);

/* Whether the producer id has changed under the slots since their review. */
bool kt_slots_is_outdated(const kt_sender *sender);

/* Fails every record as KT_ECLOSED, with those that have only just come. */
void kt_slots_abandon(kt_sender *sender);

/* link.c */

kt_link *kt_link_new(const kt_leader *broker);

/* It must be disconnected. */
void kt_link_free(kt_link *link);

/* Moves the connection on, hands the answers to their outboxes and judges timeouts. */
void kt_link_receive(kt_sender *sender, kt_link *link, short revents);

/* Dials, sends what is due or hangs up when idle. Returns when it is next needed. */
int64_t kt_link_transmit(kt_sender *sender, kt_link *link);

/* Closes the connection, if any, and returns the batches in flight to their outboxes. */
void kt_link_disconnect(kt_sender *sender, kt_link *link, const kt_error *cause);

/* flights.c */

/* Sends one request. False if nothing went, which with a batch due means that memory is short. */
bool kt_flights_send(kt_sender *sender, kt_link *link, int64_t now);

/* Ends the requests that are answered. After a failure the connection cannot be trusted. */
kt_status kt_flights_finish(kt_sender *sender, kt_link *link, kt_error *err);

/* Ends them all, once their connection is closed. */
void kt_flights_lose(kt_sender *sender, kt_link *link, bool newest_written, const kt_error *cause);

/* loading.c */

/* When the first of the link's partitions has a batch to send. */
int64_t kt_link_ready_at(const kt_link *link);

/* Fills an empty call with at most one batch of each partition. It may stay empty. */
void kt_link_load(kt_sender *sender, kt_link *link, kt_produce_call *call, int64_t now);
