/* Flume's path escapes: %{header}, %[localhost], and %Y and its kin from the timestamp header. */
#pragma once

#include "agent/event.h"
#include "agent/time_zone.h"

/* Whether the pattern has any, so that its expansion can differ from it. */
bool kt_escapes_present(const char *pattern);

/* Expands the escapes that name this host, which may ask DNS. The rest are kept for each event. */
kt_status kt_escapes_bind_host(const char *pattern, kt_buffer *out, kt_error *err);

/* Appends the expansion. KT_EINVAL if it needs a timestamp header that the event lacks. */
kt_status kt_escapes_expand(const char *pattern, const kt_event *event, kt_buffer *out,
                            kt_error *err);

/* Appends the pattern's own text, with `stand_in` for each escape; KT_EINVAL for an unknown %[x].
 */
kt_status kt_escapes_outline(const char *pattern, char stand_in, kt_buffer *out, kt_error *err);

/* The length of the text before the first escape. */
size_t kt_escapes_plain_len(const char *pattern);

/* For how long one expansion of the time escapes holds: 1 or 1000, or 0 if there are none. */
int64_t kt_escapes_time_step_ms(const char *pattern);

/* The event's timestamp header; KT_EINVAL says what is wrong with it. */
kt_status kt_escapes_timestamp(const kt_event *event, int64_t *ms, kt_error *err);

/* Zeroed, it is this host's zone without rounding. */
typedef struct {
    const kt_time_zone *zone;
    int64_t round_unit_s; /* 1, 60 or 3600: the field that is floored to a multiple of the value */
    int64_t round_value;
} kt_escape_calendar;

/*
 * Expands the time escapes, once for many events. Appends text and the names of headers by turns,
 * starting and ending with text, each with its NUL.
 */
void kt_escapes_bind_time(const char *pattern, int64_t ms, const kt_escape_calendar *calendar,
                          kt_buffer *out);
