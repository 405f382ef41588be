/*
 * The controller accepts a change before the brokers have heard of it. Waiting for them lets the
 * next command see the change, whichever broker it asks.
 */
#pragma once

#include "tools/topics/session.h"

typedef struct {
    const char *const *topics;
    size_t topic_count;
    bool gone;
    int32_t partitions; /* at least this many, the last with a leader; 0 for no such wish */
    const kt_config_change *changes;
    size_t change_count;
} kt_topics_outcome;

/* The change is made whatever happens here, so a broker that lags draws only a warning. */
void kt_topics_settle(kt_topics_session *session, const kt_topics_outcome *outcome);
