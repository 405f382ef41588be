/* One connection to a netcat source: lines in, and an answer out for each. */
#pragma once

#include "agent/sources/source.h"
#include "agent/sources/stream/server.h"

#include <iconv.h>

enum {
    KT_MAX_CHARACTER_BYTES = 4
};

/* What a source's connections share. */
typedef struct {
    const kt_component *context;
    kt_outlet *outlet;
    size_t max_line; /* in characters, with the LF */
    bool acknowledge;
    bool converts;
    iconv_t to_utf8;
} kt_line_service;

/* Its owner is a kt_line_service. */
extern const kt_stream_protocol kt_line_protocol;
