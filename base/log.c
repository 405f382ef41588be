#include "base/log.h"

#include <stdio.h>

void kt_vlog(const kt_logger *logger, kt_log_level level, const char *format, va_list args)
{
    if (!kt_log_enabled(logger, level))
        return;
    char line[2048];
    vsnprintf(line, sizeof line, format, args);
    logger->write(logger->context, level, line);
}

void kt_log(const kt_logger *logger, kt_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    kt_vlog(logger, level, format, args);
    va_end(args);
}
