/* A source has one thread, on which it gathers events into chunks and hands them to its outlet. */
#pragma once

#include "agent/component.h"
#include "agent/event.h"

/* The way from one source into its channels. For the source's thread; it keeps the event counts. */
typedef struct kt_outlet kt_outlet;

/*
 * Puts the chunk in pieces of `batch_size` (of transactionCapacity if a channel is durable),
 * waiting out a full or failing channel for as long as it takes. False if the agent stopped first:
 * the chunk is then abandoned. A send made after the stop still waits for room while the sinks
 * drain. Takes over the caller's hold.
 */
bool kt_outlet_send(kt_outlet *outlet, kt_chunk *chunk, size_t batch_size);

/* The size of those pieces. */
size_t kt_outlet_piece_size(const kt_outlet *outlet, size_t batch_size);

/*
 * For a peer that awaits the answer and can send again: puts the chunk whole, waiting up to
 * keep-alive for room. Takes over the caller's hold.
 */
kt_status kt_outlet_offer(kt_outlet *outlet, kt_chunk *chunk, kt_error *err);

/* What a crash does to the events that the source has passed to a channel that is not durable. */
typedef enum {
    KT_SOURCE_FORGETS, /* they are lost */
    KT_SOURCE_REREADS  /* they come again: it saves its progress on settlement */
} kt_source_recovery;

typedef struct {
    kt_component_type component;
    kt_source_recovery recovery;

    /* Main thread. Binds ports and takes locks. A failure ends the agent's start. */
    kt_status (*open)(const kt_component *context, kt_outlet *outlet, void **source, kt_error *err);

    /*
     * The source's thread. Returns KT_OK once context->stop rings, having sent what it cannot read
     * again, or when it has no more to give. It retries what may pass; a failure ends it for good,
     * and shows in the agent's exit status.
     */
    kt_status (*run)(void *source, kt_error *err);

    /* Main thread, once every chunk has settled: the time to save progress a last time. */
    void (*close)(void *source);
} kt_source_type;
