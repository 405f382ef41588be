#include "agent/escapes.h"
#include "agent/interceptors/headers.h"
#include "agent/interceptors/interceptor.h"
#include "base/error.h"

#include <stdlib.h>

typedef struct {
    char *header;
    bool use_ip;
    bool preserve_existing;
} host_conf;

typedef struct {
    const host_conf *conf;
    kt_buffer value; /* empty if the host's name does not resolve */
} host;

static const kt_prop props[] = {
    {.name = "hostHeader",
     .type = KT_PROP_STRING,
     .fallback = "host",
     .offset = offsetof(host_conf, header),
     .help = "The header to set."},
    {.name = "useIP",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(host_conf, use_ip),
     .help = "The address that this host's name resolves to, rather than its full name."},
    {.name = "preserveExisting",
     .type = KT_PROP_BOOL,
     .fallback = "false",
     .offset = offsetof(host_conf, preserve_existing),
     .help = "Leave an event that has the header alone."},
    {0},
};

static void host_close(void *interceptor)
{
    host *self = interceptor;
    kt_buffer_free(&self->value);
    free(self);
}

static kt_status host_open(const kt_component *context, void **interceptor, kt_error *err)
{
    host *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->conf = context->conf;
    kt_error why;
    kt_status rc =
        kt_escapes_bind_host(self->conf->use_ip ? "%[IP]" : "%[FQDN]", &self->value, &why);
    if (rc == KT_ENOMEM) {
        host_close(self);
        return kt_fail_nomem(err);
    }
    if (rc != KT_OK)
        kt_log(&context->logger, KT_LOG_WARNING, "%s; events go without the header %s", why.message,
               KT_SHOW(self->conf->header));
    *interceptor = self;
    return KT_OK;
}

static kt_status host_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    host *self = interceptor;
    if (self->value.len == 0)
        return KT_OK;
    return kt_headers_stamp(chunk, self->conf->header, kt_buffer_text(&self->value),
                            self->conf->preserve_existing, err);
}

const kt_interceptor_type kt_interceptor_host = {
    .component =
        {
            .alias = "host",
            .java_class = "org.apache.flume.interceptor.HostInterceptor$Builder",
            .summary = "Sets a header to this host's address or name.",
            .props = props,
            .conf_size = sizeof(host_conf),
        },
    .open = host_open,
    .intercept = host_intercept,
    .close = host_close,
};
