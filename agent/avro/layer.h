/* What may lie between the frames and the socket: zlib or TLS. It works on memory alone. */
#pragma once

#include "base/text.h"

struct ssl_ctx_st;

typedef struct kt_avro_layer kt_avro_layer;

typedef struct {
    kt_span input;
    char *room;
    size_t room_len;
    size_t used, made; /* of each; they start at 0 */
} kt_avro_step;

struct kt_avro_layer {
    /* Unwraps some of what has arrived, and sets the two flags. */
    kt_status (*unwrap)(kt_avro_layer *layer, kt_avro_step *step, kt_error *err);

    /* Appends the data, wrapped, and whatever the layer has to say itself. `data` may be empty. */
    kt_status (*wrap)(kt_avro_layer *layer, kt_span data, kt_buffer *out, kt_error *err);

    void (*free)(kt_avro_layer *layer);

    bool has_more;   /* another step may give output without input */
    bool holds_part; /* it has input that is of no use until more comes */
};

/* Each is NULL when out of memory. */
kt_avro_layer *kt_avro_zlib_layer(int level);
kt_avro_layer *kt_avro_tls_layer(struct ssl_ctx_st *context, bool is_server);
