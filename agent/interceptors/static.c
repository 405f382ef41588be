#include "agent/interceptors/headers.h"
#include "agent/interceptors/interceptor.h"

typedef struct {
    char *key;
    char *value;
    bool preserve_existing;
} static_conf;

static const kt_prop props[] = {
    {.name = "key",
     .type = KT_PROP_STRING,
     .fallback = "key",
     .offset = offsetof(static_conf, key),
     .help = "The header to set."},
    {.name = "value",
     .type = KT_PROP_STRING,
     .fallback = "value",
     .offset = offsetof(static_conf, value),
     .help = "Its value."},
    {.name = "preserveExisting",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(static_conf, preserve_existing),
     .help = "Leave an event that has the header alone."},
    {0},
};

static kt_status static_open(const kt_component *context, void **interceptor, kt_error *err)
{
    (void)err;
    *interceptor = (void *)context->conf;
    return KT_OK;
}

static kt_status static_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    const static_conf *conf = interceptor;
    return kt_headers_stamp(chunk, conf->key, conf->value, conf->preserve_existing, err);
}

const kt_interceptor_type kt_interceptor_static = {
    .component =
        {
            .alias = "static",
            .java_class = "org.apache.flume.interceptor.StaticInterceptor$Builder",
            .summary = "Sets a header to a fixed value.",
            .props = props,
            .conf_size = sizeof(static_conf),
        },
    .open = static_open,
    .intercept = static_intercept,
};
