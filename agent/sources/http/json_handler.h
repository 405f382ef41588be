/* Flume's JSONHandler: a request's body as events, in the character set that it names. */
#pragma once

#include "agent/event.h"

/*
 * Adds the events to the chunk; their bodies stay in that character set. KT_EINVAL for a malformed
 * body, KT_ETOOLARGE for more than `most` events, and KT_EUNSUPPORTED for a set other than UTF-8,
 * UTF-16 and UTF-32.
 */
kt_status kt_json_handle(kt_span content_type, kt_span body, size_t most, kt_chunk *chunk,
                         kt_error *err);
