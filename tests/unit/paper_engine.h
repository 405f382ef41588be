/*
 * An engine without a cluster, linked in place of the real ones, so that a test of the send path
 * decides exactly when memory comes back. One may be open at a time.
 */
#pragma once

#include <stdatomic.h>
#include <stddef.h>

enum {
    PAPER_PARTITIONS = 7,
    PAPER_OVERHEAD = 10,
    PAPER_TOPICS = 2000,
};

/* Opening resets it. */
extern struct paper {
    atomic_long may_take;   /* records until it is out of memory */
    atomic_long may_report; /* records until it stalls */
    atomic_long describes;
    atomic_long hurries;
    atomic_long taken;
    atomic_long by_partition[PAPER_PARTITIONS];
    atomic_long by_topic[PAPER_TOPICS];
} paper;
