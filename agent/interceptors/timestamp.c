#include "agent/interceptors/headers.h"
#include "agent/interceptors/interceptor.h"
#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char *header;
    bool preserve_existing;
} timestamp_conf;

static const kt_prop props[] = {
    {.name = "headerName",
     .type = KT_PROP_STRING,
     .fallback = "timestamp",
     .offset = offsetof(timestamp_conf, header),
     .help = "The header to set."},
    {.name = "preserveExisting",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(timestamp_conf, preserve_existing),
     .help = "Leave an event that has the header alone."},
    {0},
};

static kt_status timestamp_open(const kt_component *context, void **interceptor, kt_error *err)
{
    (void)err;
    *interceptor = (void *)context->conf;
    return KT_OK;
}

static kt_status timestamp_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    const timestamp_conf *conf = interceptor;
    char now[24];
    (void)snprintf(now, sizeof now, "%" PRId64, kt_epoch_ms());
    return kt_headers_stamp(chunk, conf->header, now, conf->preserve_existing, err);
}

const kt_interceptor_type kt_interceptor_timestamp = {
    .component =
        {
            .alias = "timestamp",
            .java_class = "org.apache.flume.interceptor.TimestampInterceptor$Builder",
            .summary = "Sets a header to the time, in milliseconds since 1970.",
            .props = props,
            .conf_size = sizeof(timestamp_conf),
        },
    .open = timestamp_open,
    .intercept = timestamp_intercept,
};
