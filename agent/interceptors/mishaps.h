/*
 * Events that an interceptor cannot process, such as one that drives a pattern to its limit.
 * Retrying would block the source for ever, so each is marked or dropped, and always counted.
 */
#pragma once

#include "agent/interceptors/interceptor.h"

#define KT_FAILED_HEADER "kt.interceptor.failed"

typedef enum {
    KT_ON_FAILURE_KEEP,
    KT_ON_FAILURE_DROP
} kt_on_failure;

extern const char *const kt_on_failure_choices[];

#define KT_ON_FAILURE_PROP(member_offset)                                                          \
    {                                                                                              \
        .name = "kt.onFailure", .type = KT_PROP_ENUM, .fallback = "keep",                          \
        .choices = kt_on_failure_choices, .offset = (member_offset),                               \
        .help = "Whether an event that cannot be processed goes on, with the header "              \
                "`" KT_FAILED_HEADER "`, or is dropped. Either way it is counted and logged."      \
    }

/* Set the first two members, and zero the rest. */
typedef struct {
    const kt_component *context;
    kt_on_failure policy;
    int64_t total, logged;
    int64_t next_log_ms;
} kt_mishaps;

/* Marks the event and sets `keep`, as the policy says. Fails only when out of memory. */
kt_status kt_mishaps_add(kt_mishaps *mishaps, kt_chunk *chunk, kt_event *event, const char *reason,
                         bool *keep, kt_error *err);

/* Logs those that no line has counted yet. */
void kt_mishaps_finish(kt_mishaps *mishaps);

/* Edits one event, or clears `keep`. KT_ENOMEM fails the chunk; any other failure is a mishap. */
typedef kt_status kt_event_step(void *interceptor, kt_chunk *chunk, kt_event *event, bool *keep,
                                kt_error *err);

kt_status kt_each_event(kt_event_step *step, void *interceptor, kt_mishaps *mishaps,
                        kt_chunk *chunk, kt_error *err);
