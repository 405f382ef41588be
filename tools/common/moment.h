/* Times and durations as people type them. Errors are KT_EINVAL: wrap them with the flag's name. */
#pragma once

#include <kt/common.h>

/* What a time that names no zone is taken to be in. */
typedef enum {
    KT_ZONE_LOCAL, /* $TZ, else the machine's */
    KT_ZONE_UTC,   /* for flags whose namesakes in Kafka's tools read it so */
} kt_zone;

/*
 * Either numbers with the units w, d, h, m, s and ms, largest first (15m, 1h30m, 1.5d), or ISO 8601
 * (PT1H, P1DT12H). A day is 24 hours. Zero is allowed; a sign or a number without a unit is not.
 */
kt_status kt_duration_parse(const char *text, int64_t *ms, kt_error *err);

/*
 * Milliseconds since 1970, never negative, from any of:
 *
 *     2024-01-02T03:04:05.678+01:00   a space may stand for the T; seconds and zone are optional
 *     2024-01-02                      the start of that day
 *     1704164645678                   milliseconds since 1970
 *     15m, 15m ago, -15m, now         counted back from `now_ms`
 *
 * Whatever could mean two moments is refused with both named: 01/02/2024, 20240102, a number that
 * looks like seconds, and a local time that the clocks repeat. So is one that they skip.
 */
kt_status kt_moment_parse(const char *text, kt_zone zone, int64_t now_ms, int64_t *epoch_ms,
                          kt_error *err);

typedef struct {
    char text[48];
} kt_moment_text;

/* As 2024-01-02T03:04:05.678Z. */
kt_moment_text kt_moment_show(int64_t epoch_ms);
