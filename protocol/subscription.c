#include "protocol/subscription.h"

void kt_subscription_open(kt_subscription_reader *reader, kt_bytes metadata)
{
    reader->in = kt_reader_of(metadata.data, metadata.len);
    if (kt_read_i16(&reader->in, "version") < 0)
        kt_reader_fail(&reader->in, "version", "is negative");
    reader->topics_left = kt_read_count(&reader->in, sizeof(int16_t), "topics");
}

const char *kt_subscription_next(kt_subscription_reader *reader, kt_arena *arena)
{
    if (reader->topics_left == 0)
        return NULL;
    reader->topics_left--;
    const char *topic = kt_read_string(&reader->in, arena, "topic");
    if (!topic)
        kt_reader_fail(&reader->in, "topic", "is null");
    return topic;
}
