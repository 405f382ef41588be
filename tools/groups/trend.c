/*
 * Consumption shows only in commits, which come in steps: every 5 s by default. So a rate is the
 * slope of a line fitted to a window of samples, and no group is judged before it could commit.
 */
#include "tools/groups/trend.h"

#include <string.h>

#define COMMIT_GAP_S 6.0 /* auto.commit.interval.ms, and a little */
#define PATIENCE_S (2 * COMMIT_GAP_S)
#define SAME_RATE 0.02 /* rates this close cannot be told apart */
#define HOT_SHARE 0.8

typedef struct {
    double produce_rate, consume_rate;
    double seconds;
    int commits; /* steps seen */
} window;

static int row_order(const kt_lag_row *a, const kt_lag_row *b)
{
    int order = strcmp(a->topic, b->topic);
    return order ? order : (a->partition > b->partition) - (a->partition < b->partition);
}

/* False if the offset went back. */
static bool advance(double *sum, int64_t before, int64_t now)
{
    if (before < 0 || now < 0)
        return true;
    if (now > before)
        *sum += (double)(now - before);
    return now >= before;
}

/* Partition by partition, so that one which comes or goes is not taken for traffic. */
static bool add_movement(kt_trend_point *point, const kt_lag_sample *before,
                         const kt_lag_sample *now)
{
    bool forwards = true;
    for (size_t b = 0, n = 0; b < before->row_count && n < now->row_count;) {
        const kt_lag_row *was = &before->rows[b], *is = &now->rows[n];
        int order = row_order(was, is);
        if (order == 0) {
            forwards &= advance(&point->produced, was->end, is->end);
            forwards &= advance(&point->consumed, was->committed, is->committed);
        }
        b += order <= 0;
        n += order >= 0;
    }
    return forwards;
}

static int64_t known_lag(const kt_lag_sample *sample)
{
    return sample->unknown_count < sample->row_count ? sample->total : -1;
}

void kt_trend_add(kt_trend *trend, kt_lag_sample *sample)
{
    kt_trend_point point = trend->count ? trend->points[trend->count - 1] : (kt_trend_point){0};
    point.at_ms = sample->taken_ms;
    point.lag = (double)known_lag(sample);
    if (!add_movement(&point, &trend->last, sample) ||
        sample->group.member_count != trend->last.group.member_count)
        trend->comparable = 0;

    if (trend->count == KT_TREND_POINTS)
        memmove(trend->points, trend->points + 1, --trend->count * sizeof point);
    trend->points[trend->count++] = point;
    if (trend->comparable < trend->count)
        trend->comparable++;
    kt_lag_sample_clear(&trend->last);
    trend->last = *sample;
    *sample = (kt_lag_sample){0};
}

/* Least squares. False without two samples that can be compared. */
static bool fit_window(const kt_trend *trend, window *out)
{
    const kt_trend_point *last = &trend->points[trend->count - 1], *first = last;
    size_t count = 1;
    for (; count < trend->comparable && last->at_ms - first->at_ms < KT_TREND_WINDOW_MS; count++)
        first--;
    if (first->at_ms == last->at_ms)
        return false;

    *out = (window){.seconds = (double)(last->at_ms - first->at_ms) / 1000};
    double mean = 0, spread = 0;
    for (const kt_trend_point *p = first; p <= last; p++)
        mean += (double)(p->at_ms - first->at_ms) / 1000 / (double)count;
    for (const kt_trend_point *p = first; p <= last; p++) {
        double t = (double)(p->at_ms - first->at_ms) / 1000 - mean;
        spread += t * t;
        out->produce_rate += t * (p->produced - first->produced);
        out->consume_rate += t * (p->consumed - first->consumed);
        out->commits += p > first && p->consumed > p[-1].consumed;
    }
    out->produce_rate /= spread;
    out->consume_rate /= spread;
    return true;
}

static kt_pace pace_of(const kt_group_description *group, int64_t lag, const window *seen)
{
    if (lag <= 0)
        return lag < 0 ? KT_PACE_UNKNOWN : KT_PACE_CAUGHT_UP;
    if (group->state == KT_GROUP_STATE_PREPARING_REBALANCE ||
        group->state == KT_GROUP_STATE_COMPLETING_REBALANCE)
        return KT_PACE_REBALANCING;
    /* Consumers that assign partitions to themselves commit without being members. */
    if (!seen->commits && !group->member_count && !group->members_hidden)
        return KT_PACE_NO_CONSUMERS;
    if (seen->commits < 2 && seen->seconds < PATIENCE_S)
        return KT_PACE_MEASURING;
    if (!seen->commits)
        return KT_PACE_STALLED;

    double in = seen->produce_rate, out = seen->consume_rate;
    if ((double)lag <= (in < out ? in : out) * COMMIT_GAP_S && out > in / 2)
        return KT_PACE_KEEPING_UP;
    if (out > in * (1 + SAME_RATE))
        return KT_PACE_CATCHING_UP;
    return out < in * (1 - SAME_RATE) ? KT_PACE_FALLING_BEHIND : KT_PACE_NOT_GAINING;
}

/* Range shares out each topic alone, so members beyond the widest topic get nothing. */
static size_t useful_consumers(const kt_lag_sample *sample)
{
    size_t all = 0, widest = 0, run = 0;
    const char *topic = "";
    for (size_t i = 0; i < sample->row_count; i++) {
        const kt_lag_row *row = &sample->rows[i];
        if (!row->owner)
            continue;
        run = strcmp(row->topic, topic) == 0 ? run + 1 : 1;
        topic = row->topic;
        widest = run > widest ? run : widest;
        all++;
    }
    return sample->group.assignor && strcmp(sample->group.assignor, "range") == 0 ? widest : all;
}

static const kt_lag_row *worst_row(const kt_lag_sample *sample)
{
    const kt_lag_row *worst = NULL;
    int64_t most = 0, lag;
    for (size_t i = 0; i < sample->row_count; i++) {
        if (kt_lag_of(&sample->rows[i], &lag) && lag > most) {
            worst = &sample->rows[i];
            most = lag;
        }
    }
    return worst;
}

/* For a group that is behind, whose consumers can therefore be taken to be working flat out. */
static void advise(const kt_lag_sample *sample, kt_outlook *outlook)
{
    size_t members = sample->group.member_count, useful = outlook->useful_consumers;
    if (!useful || !outlook->worst)
        return;
    size_t working = members < useful ? members : useful;
    double enough = outlook->produce_rate / outlook->consume_rate * (double)working;
    if (outlook->pace != KT_PACE_CATCHING_UP && enough < INT32_MAX) {
        size_t whole = (size_t)enough;
        outlook->needed_consumers = (double)(whole > working ? whole : working) + 1;
    }

    int64_t worst_lag;
    kt_lag_of(outlook->worst, &worst_lag);
    if (useful > 1 && (double)worst_lag >= HOT_SHARE * (double)outlook->lag) {
        outlook->advice = KT_ADVICE_HOT_PARTITION;
        outlook->needed_consumers = -1;
    } else if (members >= useful || outlook->needed_consumers > (double)useful) {
        outlook->advice = KT_ADVICE_ADD_PARTITIONS;
    } else {
        outlook->advice = KT_ADVICE_ADD_CONSUMERS;
    }
}

kt_outlook kt_trend_outlook(const kt_trend *trend)
{
    const kt_lag_sample *sample = &trend->last;
    window seen = {0};
    bool measured = fit_window(trend, &seen);
    kt_outlook outlook = {
        .lag = known_lag(sample),
        .produce_rate = measured ? seen.produce_rate : -1,
        .consume_rate = measured ? seen.consume_rate : -1,
        .catch_up_s = -1,
        .pace = pace_of(&sample->group, known_lag(sample), &seen),
        .useful_consumers = useful_consumers(sample),
        .needed_consumers = -1,
        .worst = worst_row(sample),
    };
    if (outlook.pace == KT_PACE_CATCHING_UP)
        outlook.catch_up_s = (double)outlook.lag / (seen.consume_rate - seen.produce_rate);
    if (outlook.pace == KT_PACE_CATCHING_UP || outlook.pace == KT_PACE_NOT_GAINING ||
        outlook.pace == KT_PACE_FALLING_BEHIND)
        advise(sample, &outlook);
    return outlook;
}

void kt_trend_clear(kt_trend *trend)
{
    kt_lag_sample_clear(&trend->last);
    trend->count = trend->comparable = 0;
}
