/*
 * The producer's insides, shared by the files of the send path.
 *
 * Locks nest in one order: the topics' or the ledger's, never both; a seat; the engine's. None is
 * held during a call to the application.
 */
#pragma once

#include "interceptors/chain.h"
#include "partitioner/chooser.h"
#include "producer/gate.h"
#include "producer/intake.h"
#include "producer/ledger.h"
#include "producer/topics.h"

struct kt_producer {
    kt_config *config; /* our copy, which plugins may keep */
    kt_settings *settings;
    kt_chain *chain; /* NULL without interceptors */
    kt_chooser *chooser;
    const kt_engine_type *engine_type;
    kt_engine *engine; /* NULL once closed */
    kt_scale scale;
    bool custom_partitioner;
    bool plain; /* neither that nor interceptors */
    kt_seats *seats;

    kt_gate gate;
    kt_topics topics;
    kt_ledger ledger;
    kt_refund refund; /* report thread only */

    pthread_rwlock_t teardown_lock; /* closes share it to drain, and take it alone to tear down */
    atomic_bool gave_up;            /* a close, in any thread, failed a record */
};

/*
 * In express.c. Sends parcels of one topic, under a built-in partitioner, for as long as that takes
 * no shared lock. Returns how many, which may be none.
 */
size_t kt_send_express(kt_producer *producer, kt_parcel *parcels, size_t count, bool borrow);

/* In report.c. */

/* The calls that an engine makes into this producer. */
kt_engine_host kt_producer_host(kt_producer *producer);

/* Tells the interceptors, on the sending thread, of a record that was not accepted. */
void kt_report_refusal(const kt_producer *producer, const kt_record *record, int32_t partition,
                       const kt_error *cause);

/* The report of a record that never reached the engine. */
kt_report kt_refusal(const kt_record *record, int32_t partition, const kt_error *cause);

/* Whether this thread is inside the application's code on that producer's behalf. */
bool kt_in_callback(const kt_producer *producer);

/* Marks it so, or not with NULL, and returns the mark to put back. */
const kt_producer *kt_mark_callback(const kt_producer *producer);
