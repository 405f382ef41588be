/*
 * An interceptor for kt-agent that splits each body at a separator, and numbers the parts in the
 * header "part". Empty parts are left out.
 *
 *   cc -shared -fPIC $(pkg-config --cflags kt) split_events.c -o split_events.so
 *
 *   a1.sources.r1.interceptors = split
 *   a1.sources.r1.interceptors.split.type = ./split_events.so
 *   a1.sources.r1.interceptors.split.separator = ;
 */
#include <kt/kt.h>

#include <stdio.h>
#include <string.h>

enum {
    MOST_HEADERS = 64
};

static kt_status configure(const kt_config *config, void **state, kt_error *err)
{
    const char *separator = kt_config_get(config, "separator");
    if (!separator || strlen(separator) != 1)
        return kt_fail(err, KT_ECONFIG, "separator must be one character");
    *state = (void *)separator; /* the config lasts as long as the interceptor */
    return KT_OK;
}

static kt_status intercept(void *state, const kt_agent_event *event, kt_agent_output *output,
                           kt_error *err)
{
    kt_agent_header headers[MOST_HEADERS + 1];
    if (event->header_count > MOST_HEADERS)
        return kt_fail(err, KT_EINVAL, "it has more than %d headers", MOST_HEADERS);
    memcpy(headers, event->headers, event->header_count * sizeof *headers);

    const char *body = (const char *)event->body.data;
    size_t parts = 0;
    kt_status rc = KT_OK;
    for (size_t at = 0, len; at < event->body.len && rc == KT_OK; at += len + 1) {
        const char *end = (const char *)memchr(body + at, *(char *)state, event->body.len - at);
        len = end ? (size_t)(end - body) - at : event->body.len - at;
        if (len == 0)
            continue;
        char number[24];
        (void)snprintf(number, sizeof number, "%zu", ++parts);
        headers[event->header_count] = (kt_agent_header){kt_text("part"), kt_text(number)};
        kt_agent_event part = {
            .size = sizeof part,
            .body = {body + at, len},
            .headers = headers,
            .header_count = event->header_count + 1,
        };
        rc = output->emit(output, &part);
    }
    return rc;
}

const kt_agent_interceptor *kt_agent_interceptor_plugin_v1(void)
{
    static const kt_agent_interceptor interceptor = {
        .size = sizeof interceptor,
        .configure = configure,
        .intercept = intercept,
    };
    return &interceptor;
}
