/* What a group's samples say over time: rates, where its lag is heading, and what would help. */
#pragma once

#include "tools/groups/lag.h"

enum {
    KT_TREND_POINTS = 320,     /* enough for the window at the shortest interval */
    KT_TREND_WINDOW_MS = 30000 /* that rates are taken over */
};

typedef struct {
    int64_t at_ms;
    double lag;      /* negative when unknown */
    double produced; /* offsets since the watch began */
    double consumed;
} kt_trend_point;

/* Starts zeroed. */
typedef struct {
    kt_lag_sample last;
    kt_trend_point points[KT_TREND_POINTS]; /* oldest first */
    size_t count;
    size_t comparable; /* how many of the newest have the same members, and no rewind among them */
} kt_trend;

typedef enum {
    KT_PACE_MEASURING,
    KT_PACE_UNKNOWN, /* no partition has both a commit and an end */
    KT_PACE_CAUGHT_UP,
    KT_PACE_KEEPING_UP, /* the lag is what arrives between two commits */
    KT_PACE_CATCHING_UP,
    KT_PACE_NOT_GAINING,
    KT_PACE_FALLING_BEHIND,
    KT_PACE_STALLED, /* members, but no commits */
    KT_PACE_NO_CONSUMERS,
    KT_PACE_REBALANCING,
} kt_pace;

typedef enum {
    KT_ADVICE_NONE,
    KT_ADVICE_ADD_CONSUMERS,
    KT_ADVICE_ADD_PARTITIONS,
    KT_ADVICE_HOT_PARTITION,
} kt_advice;

/* Figures are negative when unknown. */
typedef struct {
    int64_t lag;
    double produce_rate; /* offsets a second */
    double consume_rate;
    double catch_up_s;
    kt_pace pace;
    kt_advice advice;
    size_t useful_consumers; /* the most that the group's assignor would give work to */
    double needed_consumers; /* to outpace the producers, at today's rate for each */
    const kt_lag_row *worst; /* the most lag; NULL without any. Lasts until the next sample */
} kt_outlook;

/* Takes over `sample`, and zeroes it. */
void kt_trend_add(kt_trend *trend, kt_lag_sample *sample);

/* Needs at least one sample. */
kt_outlook kt_trend_outlook(const kt_trend *trend);
void kt_trend_clear(kt_trend *trend);
