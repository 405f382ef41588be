/* What the files of agent/config/ share: a flow's memory, and its findings. */
#pragma once

#include "agent/config/flow.h"

#define KT_NOWHERE ((kt_place){0})

struct kt_flow_private {
    char **files; /* a place's `file` is one of these very pointers */
    size_t file_count;
    struct kt_sketch *sketch; /* owns all that the flow's arrays point to */
    size_t finding_capacity;
    kt_flow *self;
    size_t other_holds;
    bool out_of_memory; /* remembered, and checked once at the end of the load */
};

/* Returns `memory`, and remembers if that is NULL. */
void *kt_flow_got(kt_flow *flow, void *memory);

/* Frees the buffer, and remembers if it had failed. */
void kt_flow_release(kt_flow *flow, kt_buffer *buffer);

void kt_append_vprintf(kt_buffer *out, const char *format, va_list args) KT_PRINTF(2, 0);
