/* Moments: dates and times, milliseconds since 1970, and durations ago. */
#include "tools/common/moment.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <time.h>

#include "base/error.h"
#include "base/text.h"

#define DIGITS "0123456789"
#define LAST_MS INT64_C(253402300799999) /* of the year 9999 */

enum {
    LONGEST_TEXT = 64,
    DAY_SECONDS = 24 * 3600,
    WIDEST_ZONE = 18 * 3600,
};

/* What a wall clock and a calendar show. */
typedef struct {
    int year, month, day, hour, minute, second, ms;
    bool has_time;
    bool has_zone;
    int zone; /* seconds east of UTC */
} civil_time;

static bool skip_any(const char **at, const char *characters)
{
    bool found = **at && strchr(characters, **at);
    *at += found;
    return found;
}

static bool read_digits(const char **at, size_t count, int *value)
{
    if (strspn(*at, DIGITS) < count)
        return false;
    for (*value = 0; count > 0; count--)
        *value = *value * 10 + *(*at)++ - '0';
    return true;
}

/* Rounds up, as a record's whole millisecond is before any moment within it. */
static bool read_fraction(const char **at, int *ms)
{
    size_t count = strspn(*at, DIGITS);
    for (size_t i = 0; i < 3; i++)
        *ms = *ms * 10 + (i < count ? (*at)[i] - '0' : 0);
    if (count > 3 && strspn(*at + 3, "0") < count - 3)
        ++*ms;
    *at += count;
    return count > 0;
}

/* `colon` is empty for ISO 8601's basic form, which has no separators. */
static bool read_clock(const char **at, const char *colon, civil_time *time)
{
    if (!read_digits(at, 2, &time->hour) || (*colon && !skip_any(at, colon)) ||
        !read_digits(at, 2, &time->minute))
        return false;
    if (*colon ? !skip_any(at, colon) : !isdigit((unsigned char)**at))
        return true;
    return read_digits(at, 2, &time->second) &&
           (!skip_any(at, ".,") || read_fraction(at, &time->ms));
}

static bool read_zone(const char *at, civil_time *time)
{
    skip_any(&at, " ");
    if (strcasecmp(at, "Z") == 0 || strcasecmp(at, "UTC") == 0 || strcasecmp(at, "GMT") == 0)
        return true;
    int sign = *at == '-' ? -1 : 1;
    int hours, minutes = 0;
    if (!skip_any(&at, "+-") || !read_digits(&at, 2, &hours))
        return false;
    if ((skip_any(&at, ":") || *at) && !read_digits(&at, 2, &minutes))
        return false;
    time->zone = sign * (hours * 3600 + minutes * 60);
    return !*at && minutes < 60 && abs(time->zone) <= WIDEST_ZONE;
}

/* Leaves `at` on the zone, if there is one. */
static bool read_civil(const char **at, civil_time *time)
{
    if (!read_digits(at, 4, &time->year))
        return false;
    bool extended = skip_any(at, "-");
    if (!read_digits(at, 2, &time->month) || skip_any(at, "-") != extended ||
        !read_digits(at, 2, &time->day))
        return false;
    time->has_time = skip_any(at, "Tt ");
    return time->has_time ? read_clock(at, extended ? ":" : "", time) : !**at;
}

/* Seconds since 1970 if the time were UTC. False if no calendar or clock shows it. */
static bool wall_seconds(const civil_time *time, time_t *seconds)
{
    struct tm fields = {
        .tm_year = time->year - 1900, .tm_mon = time->month - 1, .tm_mday = time->day};
    *seconds = timegm(&fields) + (time->hour * 3600 + time->minute * 60 + time->second);
    bool ends_day = time->hour == 24 && !time->minute && !time->second && !time->ms;
    return fields.tm_mon == time->month - 1 && fields.tm_mday == time->day &&
           (time->hour < 24 || ends_day) && time->minute < 60 && time->second < 60;
}

static long local_zone_at(time_t seconds)
{
    struct tm fields;
    return localtime_r(&seconds, &fields) ? fields.tm_gmtoff : 0;
}

static kt_moment_text show_zone(long zone)
{
    kt_moment_text shown;
    snprintf(shown.text, sizeof shown.text, "%c%02ld:%02ld", zone < 0 ? '-' : '+',
             labs(zone) / 3600, labs(zone) / 60 % 60);
    return shown;
}

/* The C library takes a $TZ that is misspelt, or missing from its database, for UTC. */
static bool is_known_zone(const char *name)
{
    skip_any(&name, ":");
    bool is_rule = strcspn(name, DIGITS) < strcspn(name, "/"); /* such as CET-1 */
    if (!*name || is_rule || strcmp(name, "UTC") == 0 || strcmp(name, "GMT") == 0 ||
        strcmp(name, "Etc/UTC") == 0)
        return true;
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    struct stat file;
    return stat(*name == '/' ? name : path, &file) == 0 && S_ISREG(file.st_mode);
}

/* mktime would guess, in silence, at a time that a change of the clocks skips or repeats. */
static kt_status find_local_zone(const char *text, time_t wall, civil_time *time, kt_error *err)
{
    const char *name = getenv("TZ");
    if (name && !is_known_zone(name))
        return kt_fail(err, KT_EINVAL,
                       "'%s' is in local time, but TZ=%s is not a zone that this machine knows; "
                       "correct it, install tzdata, or add a zone such as Z or +01:00",
                       text, kt_show(kt_span_of(name)).text);
    tzset();
    long before = local_zone_at(wall - DAY_SECONDS);
    long after = local_zone_at(wall + DAY_SECONDS);
    bool fits_before = local_zone_at(wall - before) == before;
    bool fits_after = local_zone_at(wall - after) == after;
    time->zone = (int)(fits_after && !fits_before ? after : before);
    /* A day has one start, even if its midnight is skipped or repeated. */
    if (before == after || fits_before != fits_after || !time->has_time)
        return KT_OK;
    return kt_fail(err, KT_EINVAL, "'%s' %s; add a zone, %s or %s", text,
                   fits_before ? "is ambiguous: local clocks go back, and show it twice"
                               : "does not exist: local clocks go forward, and skip it",
                   show_zone(before).text, show_zone(after).text);
}

static kt_status from_civil(const char *text, civil_time time, kt_zone zone, int64_t *epoch_ms,
                            kt_error *err)
{
    time_t wall;
    if (!wall_seconds(&time, &wall))
        return kt_fail(err, KT_EINVAL, "'%s' does not exist: there is no such %s", text,
                       time.has_time ? "date or time of day" : "date");
    kt_status rc = KT_OK;
    if (!time.has_zone && zone == KT_ZONE_LOCAL)
        rc = find_local_zone(text, wall, &time, err);
    /* Kafka gives negative times other meanings, and no record is older. */
    int64_t ms = ((int64_t)wall - time.zone) * 1000 + time.ms;
    *epoch_ms = ms < 0 ? 0 : ms;
    return rc;
}

static kt_status from_number(const char *text, int64_t *epoch_ms, kt_error *err)
{
    const char *at = text;
    civil_time date = {0};
    time_t wall;
    if (read_civil(&at, &date) && date.year >= 1970 && date.year < 2100 &&
        wall_seconds(&date, &wall))
        return kt_fail(err, KT_EINVAL,
                       "'%s' is ambiguous: a date, or milliseconds since 1970; write "
                       "%04d-%02d-%02d or %s",
                       text, date.year, date.month, date.day,
                       kt_moment_show(strtoll(text, NULL, 10)).text);
    *epoch_ms = strtoll(text, NULL, 10); /* saturates */
    if (*epoch_ms > LAST_MS)
        return kt_fail(err, KT_EINVAL, "'%s' is past the year 9999; give milliseconds since 1970",
                       text);
    if (strlen(text) == 10 && *text != '0')
        return kt_fail(err, KT_EINVAL,
                       "'%s' is ambiguous: seconds or milliseconds since 1970; write %s000 or %s",
                       text, text, kt_moment_show(*epoch_ms).text);
    return KT_OK;
}

static bool from_duration(const char *text, int64_t now_ms, int64_t *epoch_ms)
{
    char duration[LONGEST_TEXT + 1];
    bool has_sign = skip_any(&text, "-");
    size_t len = strlen(text);
    if (!has_sign && len > 4 && strcasecmp(text + len - 4, " ago") == 0)
        len -= 4;
    snprintf(duration, sizeof duration, "%.*s", (int)len, text);
    int64_t ms;
    if (kt_duration_parse(duration, &ms, NULL) != KT_OK)
        return false;
    *epoch_ms = ms < now_ms ? now_ms - ms : 0;
    return true;
}

/* As 01/02/2024, 1.2.24 and 01-02-2024 do. */
static bool begins_with_day_or_month(const char *text)
{
    for (int i = 0; i < 2; i++) {
        size_t count = strspn(text, DIGITS);
        text += count;
        if (count < 1 || count > 2 || !skip_any(&text, "/.-"))
            return false;
    }
    return isdigit((unsigned char)*text);
}

static kt_status refuse(const char *text, kt_error *err)
{
    if (begins_with_day_or_month(text))
        return kt_fail(err, KT_EINVAL,
                       "'%s' is ambiguous: countries differ on the order of day and month; write "
                       "YYYY-MM-DD",
                       kt_show(kt_span_of(text)).text);
    return kt_fail(err, KT_EINVAL,
                   "'%s' is not a time; write 2024-01-02, 2024-01-02T03:04:05 with or without a "
                   "zone, milliseconds since 1970, or a duration ago such as 15m",
                   kt_show(kt_span_of(text)).text);
}

kt_status kt_moment_parse(const char *text, kt_zone zone, int64_t now_ms, int64_t *epoch_ms,
                          kt_error *err)
{
    if (!*text || strlen(text) > LONGEST_TEXT)
        return refuse(text, err);
    if (!text[strspn(text, DIGITS)])
        return from_number(text, epoch_ms, err);
    if (from_duration(strcasecmp(text, "now") == 0 ? "0s" : text, now_ms, epoch_ms))
        return KT_OK;

    const char *at = text;
    civil_time time = {0};
    if (!read_civil(&at, &time))
        return refuse(text, err);
    time.has_zone = *at != '\0';
    if (time.has_zone && !read_zone(at, &time))
        return kt_fail(err, KT_EINVAL,
                       "'%s' ends in '%s', which is not a zone; use Z or an offset such as +01:00",
                       kt_show(kt_span_of(text)).text, kt_show(kt_span_of(at + (*at == ' '))).text);
    return from_civil(text, time, zone, epoch_ms, err);
}

kt_moment_text kt_moment_show(int64_t epoch_ms)
{
    kt_moment_text shown;
    time_t seconds = epoch_ms / 1000;
    struct tm fields;
    if (epoch_ms < 0 || epoch_ms > LAST_MS || !gmtime_r(&seconds, &fields)) {
        snprintf(shown.text, sizeof shown.text, "%" PRId64, epoch_ms);
        return shown;
    }
    size_t len = strftime(shown.text, sizeof shown.text, "%Y-%m-%dT%H:%M:%S", &fields);
    snprintf(shown.text + len, sizeof shown.text - len, ".%03dZ", (int)(epoch_ms % 1000));
    return shown;
}
