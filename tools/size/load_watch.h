/*
 * Tells whether this client held a run back. It did if one of its threads hardly ever waited, or if
 * it had work to do on a machine that was hardly ever idle. The process's total processor time
 * would show neither.
 */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef struct kt_load_watch kt_load_watch;

/* Starts a thread that samples /proc. */
kt_status kt_load_watch_start(bool producing, kt_load_watch **out, kt_error *err);

/* Frees the watch. True if the client had no processor time to spare since the start. */
bool kt_load_watch_finish(kt_load_watch *watch);
