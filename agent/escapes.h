/* Flume's path escapes: %{header}, %[localhost], and %Y and its kin from the timestamp header. */
#pragma once

#include "agent/event.h"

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
