/*
 * The record that interceptors edit. Edits never overwrite or free what an earlier state pointed
 * to, so undoing them is a matter of restoring `now`.
 */
#pragma once

#include <kt/interceptor.h>

#include <stdalign.h>
#include <stdbool.h>

typedef struct {
    kt_record record;
    kt_header *headers; /* record.headers, once that is the draft's own array; else NULL */
    size_t header_capacity;
    bool owns_payload;
} kt_draft_state;

/* Meant for the sender's stack. It points into itself: never copy it. */
struct kt_draft {
    kt_draft_state now;
    struct kt_draft_block *blocks; /* what did not fit in `scratch` */
    size_t scratch_used;
    alignas(kt_header) char scratch[2048];
};

/* Borrows what `record` points to. It is valid, and its headers have this version's stride. */
void kt_draft_init(kt_draft *draft, const kt_record *record);
void kt_draft_release(kt_draft *draft);

/* True when the key or the value was replaced, and so ends with the draft. */
bool kt_draft_owns_payload(const kt_draft *draft);

bool kt_draft_has_header(const kt_draft *draft, const char *name);

/* Puts `prefix` before the value, with one copy of each. */
kt_status kt_draft_prefix_value(kt_draft *draft, kt_bytes prefix);
