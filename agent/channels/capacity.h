/* The three properties that bound every channel, and Flume's rules for them. */
#pragma once

#include "agent/channels/channel.h"

#include <stddef.h>

typedef struct {
    int64_t events;      /* capacity */
    int64_t transaction; /* transactionCapacity */
    int64_t keep_alive_s;
} kt_capacity;

/* `at` is the offset of the kt_capacity in the conf. The defaults are text. */
/* clang-format off */
#define KT_CAPACITY_ROW(at, name_, member, fallback_, help_)                                       \
    {.name = (name_), .type = KT_PROP_INT, .fallback = (fallback_), .min = INT32_MIN,              \
     .max = INT32_MAX, .offset = (at) + offsetof(kt_capacity, member), .help = (help_)}

#define KT_CAPACITY_ROWS(at, default_events, default_transaction)                                  \
    KT_CAPACITY_ROW(at, "capacity", events, default_events,                                        \
                    "Most events held, counting those that a sink is still sending."),             \
    KT_CAPACITY_ROW(at, "transactionCapacity", transaction, default_transaction,                   \
                    "Most events in one batch of a source or a sink; at most `capacity`."),        \
    KT_CAPACITY_ROW(at, "keep-alive", keep_alive_s, "3",                                           \
                    "Seconds that a network peer's batch waits for room before it is refused.")
/* clang-format on */

/* A count below 1 stands for the one in `usual`. */
kt_channel_limits kt_capacity_limits(kt_capacity given, kt_capacity usual, bool durable);

void kt_capacity_review(kt_review *review, kt_capacity given, kt_capacity usual);
