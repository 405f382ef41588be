/*
 * Whole requests and responses, in both directions.
 *
 * Readers take a frame without its four-byte size, and refuse a bad one with KT_ECORRUPT and the
 * name of the field. What they return lives in the arena and points into the frame. Writers append
 * a frame with its size.
 */
#pragma once

#include "protocol/api.h"
#include "protocol/error_code.h"
#include "protocol/messages/admin.h"
#include "protocol/messages/cluster.h"
#include "protocol/messages/data.h"
#include "protocol/messages/groups.h"
#include "protocol/messages/offsets.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

typedef struct {
    int16_t api_key;
    int16_t api_version;
    int32_t correlation_id;
    const char *client_id; /* nullable */
} kt_request_header;

/* A message with its defaults, such as kt_message_new(arena, api->response); NULL without memory.
 */
void *kt_message_new(kt_arena *arena, const kt_schema *schema);

/* Reads the part of the header that all versions share, so it works for unknown requests too. */
kt_status kt_request_header_read(kt_reader *frame, kt_arena *arena, kt_request_header *header,
                                 kt_error *err);

/* Reads the rest. KT_EUNSUPPORTED for a key or version that is not described. */
kt_status kt_request_body_read(kt_reader *frame, const kt_request_header *header, kt_arena *arena,
                               void **body, kt_error *err);

kt_status kt_request_write(kt_writer *out, const kt_request_header *header, const void *body,
                           kt_error *err);

/* These two take the header of the request that is answered. */
kt_status kt_response_write(kt_writer *out, const kt_request_header *request, const void *body,
                            kt_error *err);
kt_status kt_response_read(kt_reader *frame, const kt_request_header *request, kt_arena *arena,
                           void **body, kt_error *err);
