/*
 * Takes commit oldest first. After any trouble nothing more is sent until every open take has
 * landed: then those that Kafka has whole are committed, and only the others come again.
 */
#include "agent/sinks/kafka_pipeline.h"

#include "agent/sinks/batch.h"
#include "base/clock.h"
#include "base/error.h"

enum {
    MAX_BYTES = 4 << 20, /* of bodies in flight; the engine copies them once more, into requests */
    CLOSE_MS = 100,
};

static size_t slot_at(const kt_pipeline *pipeline, size_t age)
{
    return (pipeline->oldest + age) % KT_PIPELINE_FLIGHTS;
}

static kt_flight *oldest(kt_pipeline *pipeline)
{
    return &pipeline->ring[pipeline->oldest].flight;
}

static bool has_room(const kt_pipeline *pipeline)
{
    return pipeline->count == 0 ||
           (pipeline->link.place.alone && pipeline->count < KT_PIPELINE_FLIGHTS &&
            (int64_t)pipeline->events + pipeline->batch_size <= pipeline->max_events &&
            pipeline->bytes < MAX_BYTES);
}

static kt_status launch(kt_pipeline *pipeline, bool *took, kt_error *err)
{
    kt_kafka_link *link = &pipeline->link;
    size_t slot = slot_at(pipeline, pipeline->count);
    kt_flight *flight = &pipeline->ring[slot].flight;
    flight->link = link;
    kt_status rc = kt_dead_letters_ready(&pipeline->letters, err);
    if (rc == KT_OK)
        rc = kt_sink_take(link->context, link->place.channel, pipeline->batch_size, &flight->take,
                          err);
    if (rc != KT_OK || flight->take.count == 0)
        return rc;
    *took = true;
    size_t bytes = 0;
    for (size_t i = 0; i < flight->take.count; i++)
        bytes += flight->take.events[i].body.len;
    pipeline->ring[slot].bytes = bytes;
    pipeline->bytes += bytes;
    pipeline->events += flight->take.count;
    pipeline->count++;
    rc = kt_flight_launch(flight, err);
    pipeline->ring[slot].aborted = rc != KT_OK;
    return rc;
}

/* The flight has landed. */
static void end_oldest(kt_pipeline *pipeline, bool commit)
{
    const kt_kafka_link *link = &pipeline->link;
    kt_flight *flight = oldest(pipeline);
    pipeline->events -= flight->take.count;
    pipeline->bytes -= pipeline->ring[pipeline->oldest].bytes;
    if (commit) {
        kt_count(link->context->counters, KT_EVENT_DRAIN_SUCCESS,
                 (int64_t)(flight->take.count - flight->letters.count));
        kt_channel_commit(link->place.channel, &flight->take);
    } else {
        kt_count(link->context->counters, KT_ROLLBACK, 1);
        kt_channel_rollback(link->place.channel, &flight->take);
    }
    /* A slot keeps its arrays, which for large batches would add up around the ring. */
    if (pipeline->batch_size * KT_PIPELINE_FLIGHTS > 2 * pipeline->max_events &&
        pipeline->count > 1) {
        kt_flight_free(flight);
        *flight = (kt_flight){0};
    } else {
        kt_flight_reset(flight);
    }
    pipeline->oldest = --pipeline->count ? slot_at(pipeline, 1) : 0;
}

static bool went_well(kt_pipeline *pipeline)
{
    return !pipeline->ring[pipeline->oldest].aborted && !oldest(pipeline)->troubled;
}

/* Ends every take. `rc` is the failure so far, if any; `err` keeps the first. */
static kt_status settle(kt_pipeline *pipeline, kt_status rc, kt_error *err)
{
    for (size_t age = 0; age < pipeline->count; age++)
        (void)kt_flight_await(&pipeline->ring[slot_at(pipeline, age)].flight, NULL);
    while (pipeline->count > 0) {
        kt_flight *flight = oldest(pipeline);
        kt_status ended = rc;
        if (rc == KT_OK)
            ended = kt_flight_conclude(flight, err);
        else if (went_well(pipeline))
            ended = KT_OK;
        if (ended == KT_OK)
            ended = kt_dead_letters_store(&pipeline->letters, &flight->letters,
                                          rc == KT_OK ? err : NULL);
        end_oldest(pipeline, ended == KT_OK);
        if (rc == KT_OK)
            rc = ended;
    }
    return rc;
}

static kt_status commit_landed(kt_pipeline *pipeline, kt_error *err)
{
    while (pipeline->count > 0 && kt_flight_landed(oldest(pipeline))) {
        if (!went_well(pipeline) || oldest(pipeline)->letters.count > 0)
            return settle(pipeline, KT_OK, err);
        end_oldest(pipeline, true);
    }
    return KT_OK;
}

kt_sink_result kt_pipeline_turn(kt_pipeline *pipeline, kt_error *err)
{
    size_t open_before = pipeline->count;
    if (!has_room(pipeline))
        (void)kt_flight_await(oldest(pipeline), NULL);
    kt_status rc = commit_landed(pipeline, err);
    bool moved = pipeline->count < open_before;
    if (rc == KT_OK && has_room(pipeline))
        rc = launch(pipeline, &moved, err);
    if (rc != KT_OK || !pipeline->link.place.alone)
        rc = settle(pipeline, rc, err);
    else if (pipeline->count > 0 && kt_flight_landed(oldest(pipeline)))
        moved = true; /* nothing rings for a take that sent no record */
    if (rc != KT_OK)
        return KT_SINK_FAILED;
    return moved ? KT_SINK_READY : KT_SINK_IDLE;
}

int64_t kt_pipeline_tend(kt_pipeline *pipeline)
{
    int64_t report_at = kt_dead_letters_report(&pipeline->letters, false);
    if (pipeline->count == 0 || kt_flight_landed(oldest(pipeline)))
        return report_at;
    int64_t watch_at = kt_flight_watch(oldest(pipeline));
    return watch_at < report_at ? watch_at : report_at;
}

void kt_pipeline_finish(kt_pipeline *pipeline)
{
    if (pipeline->link.producer)
        (void)kt_producer_close(pipeline->link.producer, CLOSE_MS, NULL);
    (void)settle(pipeline, KT_ECLOSED, NULL);
    (void)kt_dead_letters_report(&pipeline->letters, true);
    for (size_t i = 0; i < KT_PIPELINE_FLIGHTS; i++)
        kt_flight_free(&pipeline->ring[i].flight);
}
