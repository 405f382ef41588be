#include "agent/channels/capacity.h"

#include <inttypes.h>

kt_channel_limits kt_capacity_limits(kt_capacity given, kt_capacity usual, bool durable)
{
    return (kt_channel_limits){
        .capacity = given.events > 0 ? given.events : usual.events,
        .transaction_capacity = given.transaction > 0 ? given.transaction : usual.transaction,
        .keep_alive_ms = given.keep_alive_s > 0 ? given.keep_alive_s * 1000 : 0,
        .durable = durable,
    };
}

static void review_count(kt_review *review, const char *property, int64_t given, int64_t used)
{
    if (given != used)
        kt_review_warn(review, property, "%s must be at least 1, so %" PRId64 " is used", property,
                       used);
}

void kt_capacity_review(kt_review *review, kt_capacity given, kt_capacity usual)
{
    kt_channel_limits limits = kt_capacity_limits(given, usual, false);
    review_count(review, "capacity", given.events, limits.capacity);
    review_count(review, "transactionCapacity", given.transaction, limits.transaction_capacity);
    if (limits.transaction_capacity <= limits.capacity)
        return;
    bool stated = kt_review_given(review, "transactionCapacity");
    kt_review_fault(review, stated ? "transactionCapacity" : "capacity",
                    "transactionCapacity (%" PRId64 "%s) exceeds capacity (%" PRId64
                    "); raise capacity, or set transactionCapacity to at most %" PRId64,
                    limits.transaction_capacity, stated ? "" : " by default", limits.capacity,
                    limits.capacity);
}
