/* From the fields of a written time to an instant, as Joda-Time reckons it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    KT_TIME_YEAR,
    KT_TIME_MONTH,
    KT_TIME_DAY,
    KT_TIME_DAY_OF_YEAR,
    KT_TIME_WEEKDAY,  /* Monday is 1 */
    KT_TIME_HALF_DAY, /* AM is 1 */
    KT_TIME_HOUR,
    KT_TIME_HOUR_OF_HALF,
    KT_TIME_MINUTE,
    KT_TIME_SECOND,
    KT_TIME_MILLISECOND,
    KT_TIME_OFFSET, /* seconds east of UTC */
    KT_TIME_FIELDS
} kt_time_field;

/* Starts zeroed. Each value is within its own range; a year has at most nine digits. */
typedef struct {
    int64_t value[KT_TIME_FIELDS];
    bool has[KT_TIME_FIELDS];
} kt_written_time;

/* Starts zeroed. It remembers one day's offset, as asking the C library takes a lock. */
typedef struct {
    bool known;
    int64_t day, offset;
} kt_local_zone;

/* False for a day that its month lacks, or a local time that the clocks skip. */
bool kt_calendar_instant(const kt_written_time *time, kt_local_zone *zone, int64_t *epoch_ms);
