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

/* "none", "client" or "brokers", for JSON. */
const char *kt_limit_name(kt_limit limit);

/* A few sentences on one line: whether the prediction held, and `target` was reached. */
void kt_curve_verdict(const kt_curve *curve, double target, char *out, size_t size);

/* The chart and the verdict, on stdout. */
void kt_curve_print(const kt_curve *curve, double target);
