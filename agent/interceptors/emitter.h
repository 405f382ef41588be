/* The output that a shared object emits to. It checks each event, and adds it to the chunk's end.
 */
#pragma once

#include "agent/event.h"

#include <kt/agent_interceptor.h>

typedef struct {
    kt_agent_output output; /* first, so that emit finds the rest */
    kt_chunk *chunk;
    kt_event original;
    kt_agent_event shown; /* the original, as the shared object sees it */
    kt_agent_header *shown_headers;
    size_t shown_capacity;
    size_t emitted_bytes;
    kt_status status; /* of the first emit that failed */
    kt_error why;
} kt_emitter;

/* Readies a zeroed or used one for the next event. False when out of memory. */
bool kt_emitter_begin(kt_emitter *emitter, kt_chunk *chunk, kt_event original);

void kt_emitter_free(kt_emitter *emitter);
