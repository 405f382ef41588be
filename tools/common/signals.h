/* SIGINT and SIGTERM as a request to stop. A second signal kills the process. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

/* Installs the handlers, without SA_RESTART: a blocked read or write returns EINTR. */
kt_status kt_stop_catch_signals(kt_error *err);

/* Cheap enough to call for every record, from any thread. */
bool kt_stop_requested(void);

/* The signal that asked, or 0. */
int kt_stop_signal(void);

/* For poll: becomes readable with the request, and stays so. Never read from it. */
int kt_stop_fd(void);

/* Asks from within the program, as when another thread has failed. */
void kt_stop_request(void);
