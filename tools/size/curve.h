/*
 * Throughput against the number of partitions: what was predicted, what was measured, and why they
 * differ. Rates are in bytes of record values a second, before compression.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KT_CURVE_MAX_POINTS 5
#define KT_CURVE_MAX_PARTITIONS 256
#define KT_CURVE_VERDICT_SIZE 512

/* One figure over the repeats. */
typedef struct {
    double median;
    double lowest;
    double highest;
} kt_spread;

typedef enum {
    KT_LIMIT_NONE,    /* the prediction held */
    KT_LIMIT_CLIENT,  /* this process, or its machine, had no processor time to spare */
    KT_LIMIT_BROKERS, /* it had: the brokers, or the network to them */
} kt_limit;

typedef struct {
    int32_t partitions;
    double predicted; /* partitions x min(Tp, Tc), both as measured */
    double measured;  /* the lower of the two medians below */
    kt_spread producer;
    kt_spread consumer;
    kt_limit limit;
} kt_curve_point;

typedef struct {
    kt_curve_point points[KT_CURVE_MAX_POINTS]; /* by rising count, from 1 */
    size_t count;
} kt_curve;

/* Sorts `values`, of which there is at least one. */
kt_spread kt_spread_of(double *values, size_t count);

/* Zeroes the curve and chooses its counts: from 1 to `partitions`, rising by a steady factor. */
void kt_curve_plan(kt_curve *curve, int64_t partitions);

/* Fills `measured` and `limit` from the rest, given whether this client was busy on each side. */
void kt_curve_judge(kt_curve_point *point, bool busy_producing, bool busy_consuming);

/* The highest rate that a chart has to show. */
double kt_curve_peak(const kt_curve *curve);

/* "none", "client" or "brokers", for JSON. */
const char *kt_limit_name(kt_limit limit);

/* "as predicted", "this client is the limit" or "the brokers are the limit". */
const char *kt_limit_phrase(kt_limit limit);

/* A few sentences on one line: whether the prediction held, and `target` was reached. */
void kt_curve_verdict(const kt_curve *curve, double target, char *out, size_t size);

/* The chart and the verdict, on stdout. */
void kt_curve_print(const kt_curve *curve, double target);
