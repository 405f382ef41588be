/*
 * What lies under the send path. An engine is handed records whose partition is chosen and whose
 * memory is accounted for. It batches, compresses and retries them, and reports each exactly once.
 */
#pragma once

#include "base/topology.h"
#include "cluster/settings.h"

#include <kt/producer.h>

/* A topic's identity. It lives as long as the producer; indexes are dense, from 0. */
typedef struct {
    const char *name;
    size_t index;
} kt_route;

/* What the send path needs back with a record's report. The engine keeps a copy. */
typedef struct {
    kt_report_fn *on_report; /* NULL only if nobody listens, interceptors included */
    void *context;
    void *tag;
    int32_t key_len; /* -1 for null */
    int32_t value_len;
    uint32_t charge;     /* bytes of buffer.memory that it holds */
    uint32_t generation; /* 0 or 1; see producer/ledger.h */
} kt_ticket;

typedef struct {
    kt_record record; /* checked, with `partition` filled in and headers of our own size */
    kt_ticket ticket;
} kt_parcel;

/* The sum of some tickets' charges, by generation. */
typedef struct {
    uint64_t bytes[2];
} kt_refund;

static inline void kt_refund_add(kt_refund *refund, const kt_ticket *ticket)
{
    refund->bytes[ticket->generation] += ticket->charge;
}

/* How an engine calls up. All of it runs on the engine's one report thread. */
typedef struct {
    void *owner;
    /* `report` has its status, outcome, message, topic, partition, offset and timestamp. */
    void (*deliver)(void *owner, const kt_ticket *ticket, kt_report *report);
    /*
     * May stand in for `deliver` for any number of records that ended alike and whose tickets have
     * no on_report. Only the sum of their charges need be kept.
     */
    void (*deliver_unheard)(void *owner, const kt_refund *charges, kt_status status);
    /* Ends a run of deliveries, and must follow before the thread waits. */
    void (*settle)(void *owner);
    /* Something happened that may have moved leaders or partitions. */
    void (*metadata_suspect)(void *owner);
} kt_engine_host;

typedef struct kt_engine kt_engine;

typedef struct {
    /* What the engine spends on a record and on a header beyond their bytes. */
    uint32_t record_overhead;
    uint32_t header_overhead;

    /* `settings` outlives the engine. It does not wait for a broker. */
    kt_status (*open)(const kt_settings *settings, kt_engine_host host, kt_engine **out,
                      kt_error *err);

    /*
     * Metadata thread; blocks up to the timeout. Results as kt_client_metadata. `first_time` says
     * that no record can be sent to the topic until this call has succeeded.
     */
    kt_status (*describe)(kt_engine *engine, const kt_route *route, bool first_time, int timeout_ms,
                          kt_topology *out, kt_error *err);

    /* Any thread. Blocks and fails as kt_client_connect. */
    kt_status (*connect)(kt_engine *engine, kt_error *err);

    /* Any thread; blocks up to the timeout. As kt_client_explain_undelivered, for a topic. */
    kt_status (*explain_stall)(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err);

    /* Any thread; blocks up to the timeout. Fails if a leader of the topic cannot be reached. */
    kt_status (*check_leaders)(kt_engine *engine, const char *topic, int timeout_ms, kt_error *err);

    /*
     * Sending threads; never waits. Takes the parcels in order and returns how many, fewer only
     * when out of memory. With `borrow`, keys and values stay valid until their reports. The
     * caller may hold its seat (producer/seats.h), so this must not call the host or the
     * application.
     */
    size_t (*submit)(kt_engine *engine, const kt_route *route, const kt_parcel *parcels,
                     size_t count, bool borrow);

    /* Any but the report thread. Suspends linger.ms while it blocks, for at most the timeout. */
    void (*hurry)(kt_engine *engine, int timeout_ms);

    /*
     * Optional. Any thread, under any lock; never waits. A record has found buffer.memory full, so
     * linger.ms is suspended until some is released.
     */
    void (*make_room)(kt_engine *engine);

    /* Any thread; never waits. Everything submitted, now or later, is reported as KT_ECLOSED. */
    void (*abandon)(kt_engine *engine);

    /* Any thread, once every record is reported; may be NULL. Ends the calls that block. */
    void (*interrupt)(kt_engine *engine);

    /* Once, when every record is reported and no other call is running. */
    void (*close)(kt_engine *engine);
} kt_engine_type;

extern const kt_engine_type kt_engine_rdkafka;
extern const kt_engine_type kt_engine_direct;
