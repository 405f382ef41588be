#include "agent/interceptors/calendar.h"

#include <time.h>

enum {
    DAY_S = 24 * 60 * 60,
    YEAR_OF_A_BARE_DATE = 2000,
    MOST_YEAR = 200 * 1000 * 1000, /* its milliseconds still fit */
};

static int64_t floor_div(int64_t a, int64_t b)
{
    return a / b - (a % b < 0);
}

/* Days from 1970 to the first of a month; month 13 is the next January. */
static int64_t month_start(int64_t year, int64_t month)
{
    if (month <= 2) { /* count from March, so that a leap day ends its year */
        year--;
        month += 12;
    }
    int64_t leap_days = floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400);
    return year * 365 + leap_days + (153 * (month - 3) + 2) / 5 - 719468;
}

static int64_t field_or(const kt_written_time *time, kt_time_field field, int64_t fallback)
{
    return time->has[field] ? time->value[field] : fallback;
}

static bool day_of(const kt_written_time *time, int64_t *day)
{
    const bool *has = time->has;
    bool has_date =
        has[KT_TIME_MONTH] || has[KT_TIME_DAY] || has[KT_TIME_DAY_OF_YEAR] || has[KT_TIME_WEEKDAY];
    int64_t year = field_or(time, KT_TIME_YEAR, has_date ? YEAR_OF_A_BARE_DATE : 1970);
    int64_t month = field_or(time, KT_TIME_MONTH, 1);
    int64_t end = month_start(year, month + 1);
    *day = month_start(year, month) + field_or(time, KT_TIME_DAY, 1) - 1;
    if (has[KT_TIME_DAY_OF_YEAR] && !has[KT_TIME_DAY]) {
        *day = month_start(year, 1) + time->value[KT_TIME_DAY_OF_YEAR] - 1;
        end = month_start(year + 1, 1);
    }
    if (*day >= end || year > MOST_YEAR || year < -MOST_YEAR)
        return false;
    if (has[KT_TIME_WEEKDAY]) /* it wins over the date, within the same week */
        *day = floor_div(*day + 3, 7) * 7 - 4 + time->value[KT_TIME_WEEKDAY];
    return true;
}

static int64_t offset_at(int64_t instant)
{
    struct tm local;
    return localtime_r(&(time_t){instant}, &local) ? local.tm_gmtoff : 0;
}

/* Of a time that comes twice, the first. */
static bool local_offset(kt_local_zone *zone, int64_t day, int64_t local, int64_t *offset)
{
    if (zone->known && zone->day == day) {
        *offset = zone->offset;
        return true;
    }
    int64_t before = offset_at((day - 1) * DAY_S);
    int64_t after = offset_at((day + 2) * DAY_S);
    *zone = (kt_local_zone){.known = before == after, .day = day, .offset = before};
    *offset = offset_at(local - before) == before ? before : after;
    return offset_at(local - *offset) == *offset;
}

bool kt_calendar_instant(const kt_written_time *time, kt_local_zone *zone, int64_t *epoch_ms)
{
    const int64_t *value = time->value;
    int64_t day;
    if (!day_of(time, &day))
        return false;
    int64_t hour_by_half =
        value[KT_TIME_HOUR_OF_HALF] % 12 + (value[KT_TIME_HALF_DAY] == 2 ? 12 : 0);
    int64_t hour = field_or(time, KT_TIME_HOUR, hour_by_half) % 24;
    int64_t local = day * DAY_S + (hour * 60 + value[KT_TIME_MINUTE]) * 60 + value[KT_TIME_SECOND];
    int64_t offset = value[KT_TIME_OFFSET];
    if (!time->has[KT_TIME_OFFSET] && !local_offset(zone, day, local, &offset))
        return false;
    *epoch_ms = (local - offset) * 1000 + value[KT_TIME_MILLISECOND];
    return true;
}
