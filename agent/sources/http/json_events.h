/*
 * The body that Flume's JSONHandler takes: [{"headers": {"name": "value"}, "body": "text"}, ...].
 *
 * Flume reads it with Gson's lenient parser, and senders rely on that, so no JSON library will do.
 * These are accepted too: single quotes, no quotes, comments, `=` for `:`, `;` for `,`, raw control
 * characters, and a number or a boolean for a string.
 */
#pragma once

#include "agent/event.h"

/*
 * Adds the events to the chunk. KT_EINVAL says what is wrong and at which byte. KT_ETOOLARGE once
 * there are more than `most`, with the rest unread.
 */
kt_status kt_json_events_read(kt_span text, size_t most, kt_chunk *chunk, kt_error *err);
