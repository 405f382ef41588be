/* kt-broker --stop. */
#pragma once

#include <kt/common.h>

/* What a running broker calls itself, whatever its program file is named. */
#define KT_BROKER_PROCESS_NAME "kt-broker"

/*
 * Asks the broker that uses a data folder to stop, and waits until it has let go of it. The process
 * is found by the folder's lock, which unlike a pid file cannot outlive it and name a stranger.
 */
kt_status kt_stop_broker(const char *folder, kt_error *err);
