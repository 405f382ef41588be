/* A sink's take and commit, with the counters that go with them. */
#pragma once

#include "agent/channels/channel.h"

static inline kt_status kt_sink_take(const kt_component *sink, kt_channel *channel,
                                     int64_t batch_size, kt_take *take, kt_error *err)
{
    kt_status rc = kt_channel_take(channel, (size_t)batch_size, take, err);
    if (rc != KT_OK) {
        kt_count(sink->counters, KT_CHANNEL_READ_FAIL, 1);
        return rc;
    }
    int64_t count = (int64_t)take->count;
    kt_counter fill = count < batch_size ? KT_BATCH_UNDERFLOW : KT_BATCH_COMPLETE;
    kt_count(sink->counters, count ? fill : KT_BATCH_EMPTY, 1);
    kt_count(sink->counters, KT_EVENT_DRAIN_ATTEMPT, count);
    return KT_OK;
}

static inline void kt_sink_commit(const kt_component *sink, kt_channel *channel, kt_take *take)
{
    kt_count(sink->counters, KT_EVENT_DRAIN_SUCCESS, (int64_t)take->count);
    kt_channel_commit(channel, take);
}
