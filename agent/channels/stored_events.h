/* Events as Kafka record batches: the body is the record's value, the headers are its headers. */
#pragma once

#include "agent/event.h"
#include "storage/ranges.h"

/* One sealed batch of at least one event, from malloc. */
kt_status kt_events_encode(const kt_event *events, size_t count, void **batch, size_t *size,
                           kt_error *err);

/*
 * Adds the events of all the batches in `data`, which is the chunk's memory, and gives their
 * offsets. KT_ECORRUPT unless the batches are whole, intact, consecutive and of our making.
 */
kt_status kt_events_decode(const void *data, size_t size, kt_chunk *chunk, kt_range *offsets);
