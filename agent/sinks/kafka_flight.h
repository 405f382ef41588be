/*
 * One take on its way to Kafka. Its records borrow the events' bytes, so the take may end only once
 * every one of them has been reported. All calls are for the sink's thread.
 */
#pragma once

#include "agent/kafka/client.h"
#include "agent/sinks/dead_letters.h"
#include "agent/sinks/kafka_record.h"
#include "agent/sinks/sink.h"

#include <kt/producer.h>

/* What the flights of one sink share. */
typedef struct {
    const kt_component *context;
    kt_sink_place place;
    kt_producer *producer;
    kt_record_maker maker;
    kt_bell *landed;      /* rung, as is place.wake, at a flight's last report */
    int64_t max_block_ms; /* the user's */
    int64_t quiet_until;  /* for warnings of a stall */
} kt_kafka_link;

/* Starts zeroed but for `link`, and is used for one take after another. */
typedef struct {
    kt_kafka_link *link;
    kt_take take;
    int64_t launched_at;
    kt_letter_bundle letters;
    kt_chunk *memory;

    /* The report thread writes these until `unreported` is 0. */
    atomic_size_t unreported;
    uint8_t *suspect; /* by event: rejected, perhaps for a neighbour's fault */
    size_t suspect_capacity;
    bool troubled; /* a report was bad */
    kt_error
        *cause; /* the first that a retry may mend, else the latest rejection; NULL if no memory */
} kt_flight;

/* Sends the take's events. After a failure some may be under way, and the take must not commit. */
kt_status kt_flight_launch(kt_flight *flight, kt_error *err);

static inline bool kt_flight_landed(const kt_flight *flight)
{
    return atomic_load_explicit(&flight->unreported, memory_order_acquire) == 0;
}

/* KT_ECLOSED if the sink was told to stop, and the flight was given up. It has landed either way.
 */
kt_status kt_flight_await(kt_flight *flight, kt_error *err);

/* Once landed: KT_OK if each event is now in Kafka or among `letters`. It may send, and wait. */
kt_status kt_flight_conclude(kt_flight *flight, kt_error *err);

/* Says why, if the flight has been out for long. Returns when to call again. */
int64_t kt_flight_watch(kt_flight *flight);

/* Once landed: drops all but the take. */
void kt_flight_reset(kt_flight *flight);
void kt_flight_free(kt_flight *flight);
