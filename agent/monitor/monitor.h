/* Serves a running agent's counters, health and page over HTTP, on a thread of its own. */
#pragma once

#include "agent/agent.h"

typedef struct {
    bool enabled;
    const char *host; /* points into the definitions */
    int32_t port;
} kt_monitor_settings;

/* Reads flume.monitoring.* and kt.monitoring.* from -D's name=value pairs. */
kt_status kt_monitor_settings_read(const char *const *definitions, size_t count,
                                   const kt_logger *logger, kt_monitor_settings *out,
                                   kt_error *err);

typedef struct kt_monitor kt_monitor;

/* The agent and the logger must outlive it. */
kt_status kt_monitor_start(kt_agent *agent, const kt_monitor_settings *settings,
                           const kt_logger *logger, kt_monitor **out, kt_error *err);

void kt_monitor_stop(kt_monitor *monitor); /* accepts NULL */
