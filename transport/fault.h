/* Recording why a connection failed, in the terms that kt_failure_explain words. */
#pragma once

#include "cluster/failure.h"

/* Sets the cause and the detail, made safe to print, since part of it may be the peer's. */
void kt_fault(kt_failure *failure, kt_cause cause, const char *format, ...) KT_PRINTF(3, 4);

/* The detail is "<action>: <strerror>". */
void kt_fault_errno(kt_failure *failure, kt_cause cause, int errnum, const char *action);
