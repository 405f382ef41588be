/* The three properties that bound every channel, and Flume's rules for them. */
#pragma once

#include "agent/channels/channel.h"

typedef struct {
    int64_t events;      /* capacity */
    int64_t transaction; /* transactionCapacity */
    int64_t keep_alive_s;
} kt_capacity;

/* A count below 1 stands for the one in `usual`. */
kt_channel_limits kt_capacity_limits(kt_capacity given, kt_capacity usual, bool durable);

void kt_capacity_review(kt_review *review, kt_capacity given, kt_capacity usual);
