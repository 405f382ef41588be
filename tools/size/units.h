/* Rates and sizes as people write them. k, M, G and T are powers of 1000; Ki, Mi... of 1024. */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

typedef enum {
    KT_UNIT_NONE, /* not given */
    KT_UNIT_BYTES,
    KT_UNIT_RECORDS,
} kt_unit;

/* So many bytes or records; for a rate, in a second. */
typedef struct {
    double value;
    kt_unit unit;
} kt_amount;

/* Above zero: "200MB/s", "1.5 GiB/s", "800Mbit/s", "500k/s", "2TB/day". Else KT_EINVAL. */
kt_status kt_rate_parse(const char *text, kt_amount *out, kt_error *err);

/* Above zero: "50GB", "3M records". A number with no unit counts `bare`. */
kt_status kt_amount_parse(const char *text, kt_unit bare, kt_amount *out, kt_error *err);

/* Above zero: a duration as in moment.h, or a finer one such as "250us". */
kt_status kt_seconds_parse(const char *text, double *out, kt_error *err);

/* The amount in `unit`. A change of unit needs `record_size`, and gives 0 if that is 0. */
double kt_amount_in(kt_amount amount, kt_unit unit, double record_size);

/* For people, to four digits. As an argument, `.text` lasts until the end of the expression. */
typedef struct {
    char text[48];
} kt_figure;

kt_figure kt_figure_rate(double per_second, kt_unit unit); /* "200 MB/s", "500k records/s" */
kt_figure kt_figure_amount(double value, kt_unit unit);    /* "1.5 TB", "3M records" */
kt_figure kt_figure_seconds(double seconds);               /* "2 h 5 min", "250 ms" */
