#include "agent/interceptors/headers.h"
#include "agent/interceptors/interceptor.h"
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    UUID_BYTES = 16,
    UUID_TEXT = 36,
    POOLED = 1024
};

typedef struct {
    char *header;
    char *prefix;
    bool preserve_existing;
} uuid_conf;

typedef struct {
    const uuid_conf *conf;
    size_t left;
    uint8_t pool[POOLED][UUID_BYTES]; /* drawn in bulk, so that an id costs no system call */
} uuids;

static const kt_prop props[] = {
    {.name = "headerName",
     .type = KT_PROP_STRING,
     .fallback = "id",
     .offset = offsetof(uuid_conf, header),
     .help = "The header to set."},
    {.name = "prefix",
     .type = KT_PROP_STRING,
     .offset = offsetof(uuid_conf, prefix),
     .help = "Text to put before each UUID."},
    {.name = "preserveExisting",
     .type = KT_PROP_BOOL,
     .fallback = "true",
     .offset = offsetof(uuid_conf, preserve_existing),
     .help = "Leave an event that has the header alone."},
    {0},
};

static kt_status uuid_open(const kt_component *context, void **interceptor, kt_error *err)
{
    uuids *self = *interceptor = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->conf = context->conf;
    return KT_OK;
}

static kt_status refill(uuids *self, kt_error *err)
{
    for (size_t filled = 0; filled < sizeof self->pool;) {
        ssize_t got = getrandom((uint8_t *)self->pool + filled, sizeof self->pool - filled, 0);
        if (got < 0 && errno != EINTR)
            return kt_fail_errno(err, errno, "cannot get random bytes");
        filled += got > 0 ? (size_t)got : 0;
    }
    self->left = POOLED;
    return KT_OK;
}

/* Version 4 of RFC 4122. */
static void write_uuid(uint8_t bytes[UUID_BYTES], char *text)
{
    static const char hex[] = "0123456789abcdef";
    bytes[6] = (bytes[6] & 0x0F) | 0x40;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *text++ = '-';
        *text++ = hex[bytes[i] >> 4];
        *text++ = hex[bytes[i] & 0x0F];
    }
}

static kt_status uuid_intercept(void *interceptor, kt_chunk *chunk, kt_error *err)
{
    uuids *self = interceptor;
    const uuid_conf *conf = self->conf;
    kt_span prefix = kt_span_of(conf->prefix ? conf->prefix : "");
    kt_span name = kt_chunk_copy(chunk, conf->header, strlen(conf->header));
    kt_event *events = kt_chunk_edit(chunk);
    for (size_t i = 0, count = kt_chunk_count(chunk); i < count; i++) {
        if (conf->preserve_existing && kt_event_header_value(&events[i], conf->header))
            continue;
        kt_status rc = self->left > 0 ? KT_OK : refill(self, err);
        if (rc != KT_OK)
            return rc;
        char *id = kt_chunk_alloc(chunk, prefix.len + UUID_TEXT);
        if (!id || !kt_headers_put(chunk, &events[i], name, (kt_span){id, prefix.len + UUID_TEXT}))
            return kt_fail_nomem(err);
        memcpy(id, prefix.at, prefix.len);
        write_uuid(self->pool[--self->left], id + prefix.len);
    }
    return KT_OK;
}

const kt_interceptor_type kt_interceptor_uuid = {
    .component =
        {
            .java_class = "org.apache.flume.sink.solr.morphline.UUIDInterceptor$Builder",
            .summary = "Sets a header to a random UUID.",
            .props = props,
            .conf_size = sizeof(uuid_conf),
        },
    .open = uuid_open,
    .intercept = uuid_intercept,
    .close = free,
};
