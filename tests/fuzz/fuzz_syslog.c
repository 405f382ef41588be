/* Any message becomes one event, whose body ends as the message does. */
#include "agent/sources/syslog/events.h"

#include <stdlib.h>
#include <string.h>

static bool keeps_the_text(kt_span message, kt_span body)
{
    kt_syslog_header header;
    kt_span text = kt_syslog_header_parse(message, &header) ? header.text : message;
    return body.len >= text.len && body.len <= message.len + 1 &&
           memcmp(body.at + body.len - text.len, text.at, text.len) == 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    kt_syslog_reader reader = {
        .keep = data[0] % (2 * KT_KEEP_ALL),
        .max_size = 64,
        .address_header = data[0] & 64 ? "host" : "from",
        .name_header = data[0] & 128 ? "name" : NULL,
        .calendar = {.now_ms = 1700000000000},
    };
    kt_span message = {(const char *)data + 1, size - 1};
    kt_chunk *chunk = kt_chunk_new(0, 0);
    if (!kt_syslog_add(&reader, chunk, message, &(kt_syslog_sender){"127.0.0.1", "localhost"}) ||
        kt_chunk_count(chunk) != 1 || !keeps_the_text(message, kt_chunk_events(chunk)->body))
        abort();
    kt_chunk_done(chunk);
    return 0;
}
