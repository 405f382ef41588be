#include "agent/monitor/monitor.h"

#include "base/text.h"

#include <string.h>

enum {
    FLUME_PORT = 41414
};

static const char *value_of(const char *definition, const char *prefix, const char *otherwise)
{
    return kt_starts_with(definition, prefix) ? definition + strlen(prefix) : otherwise;
}

static bool is_http(const char *type)
{
    return kt_span_is_nocase(kt_span_of(type), "http") ||
           strcmp(type, "org.apache.flume.instrumentation.http.HTTPMetricsServer") == 0;
}

kt_status kt_monitor_settings_read(const char *const *definitions, size_t count,
                                   const kt_logger *logger, kt_monitor_settings *out, kt_error *err)
{
    const char *type = NULL, *port = NULL, *host = NULL;
    for (size_t i = 0; i < count; i++) {
        type = value_of(definitions[i], "flume.monitoring.type=", type);
        port = value_of(definitions[i], "flume.monitoring.port=", port);
        host = value_of(definitions[i], "kt.monitoring.bind=", host);
    }
    *out =
        (kt_monitor_settings){.enabled = type && is_http(type), .host = host ? host : "127.0.0.1"};
    if (!out->enabled) {
        if (type || port || host)
            kt_log(logger, KT_LOG_WARNING, "no metrics are served: that needs %s",
                   type ? "-Dflume.monitoring.type=http, the only type supported"
                        : "-Dflume.monitoring.type=http");
        return KT_OK;
    }
    int64_t number = FLUME_PORT;
    if (port && !kt_parse_int(kt_trim(kt_span_of(port)), 0, UINT16_MAX, &number))
        return kt_fail(err, KT_ECONFIG, "-Dflume.monitoring.port is '%s'; expected 0 to 65535",
                       KT_SHOW(port));
    if (!out->host[0])
        return kt_fail(err, KT_ECONFIG,
                       "-Dkt.monitoring.bind is empty; expected an address, such as 0.0.0.0");
    out->port = (int32_t)number;
    return KT_OK;
}
