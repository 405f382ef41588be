/* A stream of bytes. Inputs, the decoder and the line reader are stacked through it. */
#pragma once

#include <kt/common.h>

/* A reader always offers at least this much room. */
enum {
    KT_STREAM_MIN_READ = 8
};

typedef struct {
    /* Waits for some bytes, never for all. `*len` is 0 at the end; KT_ECLOSED means "stopped". */
    kt_status (*read)(void *context, char *buffer, size_t room, size_t *len, kt_error *err);
    void *context;
} kt_stream;
