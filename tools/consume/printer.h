/*
 * Writes batches to stdout, and knows how many of their records got there whole. Nothing stays
 * buffered between batches: output is never late, and a commit never runs ahead of it.
 */
#pragma once

#include "tools/consume/formatter.h"

/* Starts zeroed, but for the first two members. */
typedef struct {
    const kt_formatter *formatter;
    bool skip_undecodable;
    kt_buffer text;
    size_t ends[KT_CONSUMER_MAX_BATCH]; /* where each record in `text` ends */
} kt_printer;

/*
 * Sets `done` to the number of leading records that were written, or skipped as undecodable. That
 * is short of the batch on an error, on a request to stop, and when kt_output_errno is set.
 */
kt_status kt_printer_print(kt_printer *printer, kt_consumed_batch batch, size_t *done,
                           kt_error *err);

void kt_printer_free(kt_printer *printer);
