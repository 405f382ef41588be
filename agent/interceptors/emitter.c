#include "agent/interceptors/emitter.h"

#include "agent/interceptors/headers.h"
#include "base/error.h"
#include "base/sized.h"

#include <stdlib.h>

enum {
    MOST_HEADERS = 4096,   /* making their names distinct is quadratic */
    MOST_BYTES = 64 << 20, /* of new memory, for all that takes one event's place */
};

static kt_bytes bytes_of(kt_span span)
{
    return (kt_bytes){span.at ? span.at : "", span.len};
}

static kt_status spend(kt_emitter *emitter, size_t bytes)
{
    if (bytes > MOST_BYTES - emitter->emitted_bytes)
        return kt_fail(&emitter->why, KT_EINVAL, "it emitted more than %d MiB for one event",
                       MOST_BYTES >> 20);
    emitter->emitted_bytes += bytes;
    return KT_OK;
}

/* A piece of the original's body is the chunk's already. */
static kt_status adopt(kt_emitter *emitter, kt_bytes bytes, kt_span *out)
{
    kt_span body = emitter->original.body;
    size_t offset = (uintptr_t)bytes.data - (uintptr_t)body.at;
    if (!bytes.data && bytes.len > 0)
        return kt_fail(&emitter->why, KT_EINVAL, "it emitted NULL with a length");
    if (offset < body.len && bytes.len <= body.len - offset) {
        *out = (kt_span){bytes.data, bytes.len};
        return KT_OK;
    }
    kt_status rc = spend(emitter, bytes.len);
    if (rc != KT_OK)
        return rc;
    *out = kt_chunk_copy(emitter->chunk, bytes.data, bytes.len);
    return out->at ? KT_OK : kt_fail_nomem(&emitter->why);
}

static kt_status adopt_headers(kt_emitter *emitter, const kt_agent_event *given, kt_event *event)
{
    size_t count = given->header_count;
    if (count == 0)
        return KT_OK;
    if (given->headers == emitter->shown.headers && count <= emitter->shown.header_count) {
        event->headers = emitter->original.headers;
        event->header_count = count;
        return KT_OK;
    }
    if (!given->headers)
        return kt_fail(&emitter->why, KT_EINVAL, "it emitted a header_count without headers");
    if (count > MOST_HEADERS)
        return kt_fail(&emitter->why, KT_EINVAL, "it emitted more than %d headers", MOST_HEADERS);
    kt_event_header *headers = kt_chunk_alloc(emitter->chunk, count * sizeof *headers);
    if (!headers)
        return kt_fail_nomem(&emitter->why);
    event->headers = headers;
    kt_status rc = spend(emitter, count * sizeof *headers);
    for (size_t i = 0; i < count && rc == KT_OK; i++) {
        kt_event_header header = {0};
        if ((rc = adopt(emitter, given->headers[i].name, &header.name)) == KT_OK &&
            (rc = adopt(emitter, given->headers[i].value, &header.value)) == KT_OK)
            event->header_count = kt_headers_assign(headers, event->header_count, header);
    }
    return rc;
}

static kt_status add_event(kt_emitter *emitter, const kt_agent_event *theirs)
{
    if (!theirs)
        return kt_fail(&emitter->why, KT_EINVAL, "it emitted NULL");
    kt_agent_event given;
    kt_event event = {0};
    size_t least = KT_SIZE_THROUGH(kt_agent_event, header_count);
    kt_status rc = kt_sized_copy(&given, sizeof given, theirs, theirs->size, least,
                                 "kt_agent_event", &emitter->why);
    if (rc != KT_OK || (rc = spend(emitter, sizeof event)) != KT_OK ||
        (rc = adopt(emitter, given.body, &event.body)) != KT_OK ||
        (rc = adopt_headers(emitter, &given, &event)) != KT_OK)
        return rc;
    return kt_chunk_add(emitter->chunk, event) ? KT_OK : kt_fail_nomem(&emitter->why);
}

static kt_status emit(kt_agent_output *output, const kt_agent_event *event)
{
    kt_emitter *emitter = (kt_emitter *)output;
    if (emitter->status == KT_OK)
        emitter->status = add_event(emitter, event);
    return emitter->status;
}

bool kt_emitter_begin(kt_emitter *emitter, kt_chunk *chunk, kt_event original)
{
    if (!kt_array_reserve(&emitter->shown_headers, &emitter->shown_capacity,
                          original.header_count + 1, sizeof *emitter->shown_headers))
        return false;
    for (size_t i = 0; i < original.header_count; i++)
        emitter->shown_headers[i] = (kt_agent_header){bytes_of(original.headers[i].name),
                                                      bytes_of(original.headers[i].value)};
    emitter->output = (kt_agent_output){sizeof emitter->output, emit};
    emitter->chunk = chunk;
    emitter->original = original;
    emitter->shown = (kt_agent_event){sizeof emitter->shown, bytes_of(original.body),
                                      emitter->shown_headers, original.header_count};
    emitter->emitted_bytes = 0;
    emitter->status = KT_OK;
    return true;
}

void kt_emitter_free(kt_emitter *emitter)
{
    free(emitter->shown_headers);
}
