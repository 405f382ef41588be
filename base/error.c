#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Formats aside first, because the arguments may point into `err`. */
KT_PRINTF(4, 0)
static kt_status fill(kt_error *err, kt_status code, const char *cause, const char *format,
                      va_list args)
{
    if (!err)
        return code;
    char text[sizeof err->message];
    int len = vsnprintf(text, sizeof text, format, args);
    if (len < 0)
        text[0] = '\0';
    else if (cause && (size_t)len < sizeof text)
        snprintf(text + len, sizeof text - (size_t)len, ": %s", cause);
    memcpy(err->message, text, strlen(text) + 1);
    err->code = code;
    return code;
}

kt_status kt_fail(kt_error *err, kt_status code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fill(err, code, NULL, format, args);
    va_end(args);
    return code;
}

kt_status kt_wrap(kt_error *err, kt_status code, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    fill(err, code, err ? err->message : NULL, format, args);
    va_end(args);
    return code;
}

kt_status kt_fail_errno(kt_error *err, int errnum, const char *format, ...)
{
    kt_status code = errnum == ENOMEM ? KT_ENOMEM : KT_EIO;
    va_list args;
    va_start(args, format);
    char scratch[128];
    fill(err, code, strerror_r(errnum, scratch, sizeof scratch), format, args);
    va_end(args);
    return code;
}

const char *kt_status_name(kt_status code)
{
#define NAME(constant) [constant] = #constant
    static const char *const names[] = {
        NAME(KT_OK),           NAME(KT_EINVAL),    NAME(KT_ENOMEM),       NAME(KT_ECONFIG),
        NAME(KT_ESTATE),       NAME(KT_ECLOSED),   NAME(KT_ETIMEOUT),     NAME(KT_EFULL),
        NAME(KT_EAUTH),        NAME(KT_EDENIED),   NAME(KT_EUNREACHABLE), NAME(KT_ENOTFOUND),
        NAME(KT_EEXIST),       NAME(KT_ETOOLARGE), NAME(KT_EREJECTED),    NAME(KT_EREPLICAS),
        NAME(KT_EBROKER),      NAME(KT_EPLUGIN),   NAME(KT_EIO),          NAME(KT_ECORRUPT),
        NAME(KT_EUNSUPPORTED),
    };
#undef NAME
    return (size_t)code < KT_COUNT(names) ? names[code] : "KT_EUNKNOWN";
}

const char *kt_version(void)
{
    return KT_VERSION;
}
