/* What kt-produce says at the end of a run that did not deliver everything. */
#pragma once

#include "tools/produce/window.h"

typedef struct {
    kt_line_tally tally;
    kt_line_place unread; /* the first line that was not read; nowhere if all were */
    const char *saved_in; /* the --failed file, if there is one and it is complete */
    bool unconfirmed;     /* acks=0 */
} kt_run_summary;

/* The lines that were read and not acknowledged. */
int64_t kt_run_summary_undelivered(const kt_run_summary *summary);

void kt_run_summary_say(const kt_run_summary *summary);
