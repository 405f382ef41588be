/* Where a component's log lines go. A zeroed logger is silent. */
#pragma once

#include <kt/config.h>

#include <stdarg.h>
#include <stdbool.h>

typedef struct {
    kt_log_fn *write;
    void *context;
    kt_log_level level;
} kt_logger;

static inline bool kt_log_enabled(const kt_logger *logger, kt_log_level level)
{
    return logger && logger->write && level <= logger->level;
}

void kt_log(const kt_logger *logger, kt_log_level level, const char *format, ...) KT_PRINTF(3, 4);
void kt_vlog(const kt_logger *logger, kt_log_level level, const char *format, va_list args)
    KT_PRINTF(3, 0);
