#include "transport/fault.h"

#include "base/error.h"

#include <stdio.h>

void kt_fault(kt_failure *failure, kt_cause cause, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(failure->detail, sizeof failure->detail, format, args);
    va_end(args);
    for (char *at = failure->detail; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    failure->cause = cause;
}

void kt_fault_errno(kt_failure *failure, kt_cause cause, int errnum, const char *action)
{
    kt_error worded;
    kt_fail_errno(&worded, errnum, "%s", action);
    kt_fault(failure, cause, "%s", worded.message);
}
