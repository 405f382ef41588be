/* Taking a caller's record: its layout, its validity and its size. */
#pragma once

#include "producer/engine.h"

/*
 * Copies the caller's struct, of whichever version, and checks it. Headers of another version are
 * converted into `*converted`, which the caller frees; it is NULL otherwise, and on failure.
 */
kt_status kt_intake_read(const void *theirs, size_t their_size, kt_record *record,
                         kt_header **converted, kt_error *err);

/* Applies Java's size limits, and fills in the ticket's lengths and charge. */
kt_status kt_intake_weigh(const kt_settings *settings, const kt_engine_type *engine,
                          kt_parcel *parcel, kt_error *err);
