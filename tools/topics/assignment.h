/* The syntax of --replica-assignment: commas between partitions, colons between their brokers. */
#pragma once

#include "cluster/admin_topics.h"

/* `out` is for the caller to clear; it is left zeroed on failure. */
kt_status kt_assignment_parse(const char *text, kt_assignment *out, kt_error *err);
void kt_assignment_clear(kt_assignment *assignment);
