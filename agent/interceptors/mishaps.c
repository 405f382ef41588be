#include "agent/interceptors/mishaps.h"

#include "agent/interceptors/headers.h"
#include "base/clock.h"
#include "base/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    LOG_INTERVAL_MS = 10 * 1000
};

const char *const kt_on_failure_choices[] = {"keep", "drop", NULL};

static const char *fate(const kt_mishaps *mishaps)
{
    return mishaps->policy == KT_ON_FAILURE_DROP ? "dropped, as kt.onFailure says"
                                                 : "passed on with the header " KT_FAILED_HEADER;
}

kt_status kt_mishaps_add(kt_mishaps *mishaps, kt_chunk *chunk, kt_event *event, const char *reason,
                         bool *keep, kt_error *err)
{
    const kt_component *context = mishaps->context;
    *keep = mishaps->policy == KT_ON_FAILURE_KEEP;
    if (*keep && !kt_headers_put(chunk, event, kt_span_of(KT_FAILED_HEADER),
                                 kt_chunk_copy(chunk, context->name, strlen(context->name))))
        return kt_fail_nomem(err);
    kt_count(context->counters, KT_GENERIC_PROCESSING_FAIL, 1);
    mishaps->total++;
    if (kt_now_ms() >= mishaps->next_log_ms) {
        /* No part of the event is shown: it may be just what the interceptor was to hide. */
        kt_log(&context->logger, KT_LOG_WARNING,
               "cannot process an event of %zu bytes: %s; it is %s (%" PRId64 " so far)",
               event->body.len, reason, fate(mishaps), mishaps->total);
        mishaps->logged = mishaps->total;
        mishaps->next_log_ms = kt_deadline(LOG_INTERVAL_MS);
    }
    return KT_OK;
}

void kt_mishaps_finish(kt_mishaps *mishaps)
{
    if (mishaps->total > mishaps->logged)
        kt_log(&mishaps->context->logger, KT_LOG_WARNING,
               "%" PRId64 " events in all could not be processed, and were %s", mishaps->total,
               fate(mishaps));
}

kt_status kt_each_event(kt_event_step *step, void *interceptor, kt_mishaps *mishaps,
                        kt_chunk *chunk, kt_error *err)
{
    kt_event *events = kt_chunk_edit(chunk);
    size_t kept = 0;
    for (size_t i = 0, count = kt_chunk_count(chunk); i < count; i++) {
        kt_error why;
        bool keep = true;
        kt_status rc = step(interceptor, chunk, &events[i], &keep, &why);
        if (rc != KT_OK && rc != KT_ENOMEM)
            rc = kt_mishaps_add(mishaps, chunk, &events[i], why.message, &keep, err);
        if (rc != KT_OK)
            return kt_fail_nomem(err);
        if (keep)
            events[kept++] = events[i];
    }
    kt_chunk_truncate(chunk, kept);
    return KT_OK;
}
