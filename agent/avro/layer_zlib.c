/* One endless zlib stream each way, flushed after each write. */
#include "agent/avro/layer.h"
#include "base/error.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

enum {
    STEP_BYTES = 128 << 10
};

typedef struct {
    kt_avro_layer layer;
    z_stream inflater, deflater;
} zlib_layer;

static kt_status zlib_unwrap(kt_avro_layer *layer, kt_avro_step *step, kt_error *err)
{
    z_stream *z = &((zlib_layer *)layer)->inflater;
    size_t offered = step->input.len < STEP_BYTES ? step->input.len : STEP_BYTES;
    z->next_in = (const uint8_t *)step->input.at;
    z->avail_in = (uInt)offered;
    z->next_out = (uint8_t *)step->room;
    z->avail_out = (uInt)step->room_len;
    int rc = inflate(z, Z_SYNC_FLUSH);
    step->used = offered - z->avail_in;
    step->made = step->room_len - z->avail_out;
    layer->has_more = z->avail_out == 0;
    if (rc == Z_STREAM_END) /* Java ends its stream before it closes */
        rc = inflateReset(z);
    if (rc != Z_OK && rc != Z_BUF_ERROR)
        return kt_fail(err, KT_ECORRUPT, "cannot inflate: %s", z->msg ? z->msg : zError(rc));
    return KT_OK;
}

static kt_status zlib_wrap(kt_avro_layer *layer, kt_span data, kt_buffer *out, kt_error *err)
{
    if (!data.len)
        return KT_OK;
    z_stream *z = &((zlib_layer *)layer)->deflater;
    z->next_in = (const uint8_t *)data.at;
    z->avail_in = (uInt)data.len;
    do {
        z->next_out = (uint8_t *)kt_buffer_reserve(out, STEP_BYTES);
        z->avail_out = STEP_BYTES;
        if (!z->next_out)
            return kt_fail_nomem(err);
        (void)deflate(z, Z_SYNC_FLUSH); /* cannot fail on a sound stream with room */
        out->len += STEP_BYTES - z->avail_out;
    } while (z->avail_out == 0);
    return KT_OK;
}

static void zlib_free(kt_avro_layer *layer)
{
    zlib_layer *self = (zlib_layer *)layer;
    (void)inflateEnd(&self->inflater);
    (void)deflateEnd(&self->deflater);
    free(self);
}

kt_avro_layer *kt_avro_zlib_layer(int level)
{
    zlib_layer *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->layer = (kt_avro_layer){.unwrap = zlib_unwrap, .wrap = zlib_wrap, .free = zlib_free};
    if (inflateInit(&self->inflater) == Z_OK && deflateInit(&self->deflater, level) == Z_OK)
        return &self->layer;
    zlib_free(&self->layer);
    return NULL;
}
