/* Avro's binary encoding, as far as Flume uses it, and the AvroFlumeEvent record. */
#pragma once

#include "agent/event.h"
#include "protocol/reader.h"

/* A bare AvroFlumeEvent. The second needs that much room, and returns the byte after it. */
size_t kt_avro_event_size(const kt_event *event);
uint8_t *kt_avro_event_write(uint8_t *at, const kt_event *event);

void kt_avro_put_event(kt_buffer *out, const kt_event *event);
void kt_avro_put_long(kt_buffer *out, int64_t value);
void kt_avro_put_bytes(kt_buffer *out, kt_span bytes); /* or a string */

kt_span kt_avro_read_bytes(kt_reader *reader, const char *field); /* in place */

/* An enum's symbol or a union's branch, below `choices`. */
int kt_avro_read_index(kt_reader *reader, int choices, const char *field);

/* How many items the next block of an array or map has; 0 at the end, and on failure. */
size_t kt_avro_read_block(kt_reader *reader, const char *field);

/* Passes over a map of strings or bytes, and returns the number of its entries. */
size_t kt_avro_skip_map(kt_reader *reader, const char *field);

/* A header takes 2 bytes on the wire and 32 in memory, so a limit on bytes is not enough. */
#define KT_AVRO_MAX_HEADERS ((size_t)4 << 20)

/* Reads events into one chunk. Set `chunk` and zero the rest. */
typedef struct {
    kt_chunk *chunk;
    size_t headers_stored;
    /* An event whose headers are encoded just as those before it shares them. */
    kt_span last_encoded;
    kt_event last;
} kt_avro_decoder;

/*
 * Adds one event, which points into the reader's bytes: they must be the chunk's memory. Of headers
 * with one name the last counts. A failure is left in the reader.
 */
void kt_avro_read_event(kt_avro_decoder *decoder, kt_reader *reader);

/* The same, but the event is only left in `last`. */
void kt_avro_decode_event(kt_avro_decoder *decoder, kt_reader *reader);
