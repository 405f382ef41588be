#include "agent/channels/kafka_writer.h"

#include "base/clock.h"
#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>

/* What one put needs to itself. There are as many as there have been puts at one time. */
typedef struct lane {
    struct lane *next;
    kt_kafka_link link;
    kt_flight flight;
} lane;

struct kt_kafka_writer {
    const kt_component *context;
    const kt_kafka_client_conf *client;
    const kt_record_rules *rules;

    pthread_mutex_t lock; /* for all below */
    kt_producer *producer;
    int64_t max_block_ms;
    lane *idle;
    kt_dead_letters letters;
};

kt_status kt_kafka_writer_open(const kt_component *context, const kt_kafka_client_conf *client,
                               const kt_record_rules *rules, const kt_letters_conf *letters,
                               kt_kafka_writer **out, kt_error *err)
{
    kt_kafka_writer *writer = *out = calloc(1, sizeof *writer);
    if (!writer)
        return kt_fail_nomem(err);
    *writer = (kt_kafka_writer){.context = context, .client = client, .rules = rules};
    pthread_mutex_init(&writer->lock, NULL);
    kt_status rc = kt_dead_letters_init(&writer->letters, context, letters, err);
    if (rc != KT_OK) {
        kt_kafka_writer_close(writer);
        *out = NULL;
    }
    return rc;
}

static void free_lane(lane *used)
{
    kt_flight_free(&used->flight);
    kt_record_maker_free(&used->link.maker);
    kt_bell_close(used->link.landed);
    free(used);
}

static kt_status add_lane(kt_kafka_writer *writer, kt_error *err)
{
    lane *added = calloc(1, sizeof *added);
    if (!added)
        return kt_fail_nomem(err);
    kt_kafka_link *link = added->flight.link = &added->link;
    *link = (kt_kafka_link){
        .context = writer->context,
        .producer = writer->producer,
        .maker.rules = writer->rules,
        .max_block_ms = writer->max_block_ms,
    };
    kt_status rc;
    if ((rc = kt_record_maker_init(&link->maker, err)) != KT_OK ||
        (rc = kt_bell_open(&link->landed, err)) != KT_OK) {
        free_lane(added);
        return rc;
    }
    link->place.wake = link->landed;
    writer->idle = added;
    return KT_OK;
}

/* NULL on failure. */
static lane *enter(kt_kafka_writer *writer, kt_error *err)
{
    pthread_mutex_lock(&writer->lock);
    kt_status rc = kt_dead_letters_ready(&writer->letters, err);
    if (rc == KT_OK && !writer->producer)
        rc = kt_kafka_open_producer(writer->client, &writer->context->logger, &writer->producer,
                                    &writer->max_block_ms, err);
    if (rc == KT_OK && !writer->idle)
        rc = add_lane(writer, err);
    lane *entered = rc == KT_OK ? writer->idle : NULL;
    if (entered)
        writer->idle = entered->next;
    pthread_mutex_unlock(&writer->lock);
    return entered;
}

/* `rc` is the flight's outcome. */
static kt_status leave(kt_kafka_writer *writer, lane *used, kt_status rc, kt_error *err)
{
    pthread_mutex_lock(&writer->lock);
    if (rc == KT_OK)
        rc = kt_dead_letters_store(&writer->letters, &used->flight.letters, err);
    (void)kt_dead_letters_report(&writer->letters, false);
    kt_flight_reset(&used->flight);
    used->next = writer->idle;
    writer->idle = used;
    pthread_mutex_unlock(&writer->lock);
    return rc;
}

static kt_status fly(kt_flight *flight, kt_slice slice, kt_error *err)
{
    /* Only lent, and only read. */
    flight->take.events = (kt_event *)kt_chunk_events(slice.chunk) + slice.first;
    flight->take.count = slice.count;
    kt_status rc = kt_flight_launch(flight, err);
    kt_status awaited = kt_flight_await(flight, rc == KT_OK ? err : NULL);
    if (rc == KT_OK)
        rc = awaited == KT_OK ? kt_flight_conclude(flight, err) : awaited;
    flight->take = (kt_take){0};
    return rc;
}

kt_status kt_kafka_writer_put(kt_kafka_writer *writer, kt_slice slice, kt_error *err)
{
    kt_error cause;
    int64_t since = kt_now_ms();
    lane *used = enter(writer, &cause);
    kt_status rc =
        used ? leave(writer, used, fly(&used->flight, slice, &cause), &cause) : cause.code;
    kt_count(writer->context->counters, KT_KAFKA_EVENT_SEND_TIMER, kt_now_ms() - since);
    if (rc == KT_OK)
        return KT_OK;
    /* From a put, these two would mean a full channel and a batch that can never fit. */
    return kt_fail(err, rc == KT_ETIMEOUT || rc == KT_EINVAL ? KT_EUNREACHABLE : rc, "%s",
                   cause.message);
}

void kt_kafka_writer_close(kt_kafka_writer *writer)
{
    if (!writer)
        return;
    kt_producer_free(writer->producer); /* first, as its thread may still be ringing a lane */
    for (lane *next; writer->idle; writer->idle = next) {
        next = writer->idle->next;
        free_lane(writer->idle);
    }
    (void)kt_dead_letters_report(&writer->letters, true);
    kt_dead_letters_free(&writer->letters);
    pthread_mutex_destroy(&writer->lock);
    free(writer);
}
