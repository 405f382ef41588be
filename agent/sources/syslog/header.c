#include "agent/sources/syslog/header.h"

#include <string.h>
#include <time.h>

#define ISO_STAMP "9999-99-99T99:99:99"
#define CLOCK "99:99:99"

enum {
    MAX_PRIORITY_DIGITS = 3,
    MAX_FRACTION_DIGITS = 6,
    MAX_DAYS_AHEAD = 31, /* a stamp without a year that is further ahead is last year's */
};

typedef struct {
    const char *at;
    const char *end;
} cursor;

static bool within(char c, char low, char high)
{
    return c >= low && c <= high;
}

/* In a shape, 9 is a digit, A and a are letters, w a word character and a space any white space. */
static bool fits(char c, char shape)
{
    switch (shape) {
    case '9':
        return within(c, '0', '9');
    case 'A':
        return within(c, 'A', 'Z');
    case 'a':
        return within(c, 'a', 'z');
    case 'w':
        return within(c, 'a', 'z') || within(c, '0', '9') || within(c, 'A', 'Z') || c == '_';
    case ' ':
        return c == ' ' || within(c, '\t', '\r');
    default:
        return c == shape;
    }
}

static inline bool take(cursor *in, const char *shape)
{
    const char *at = in->at;
    for (; *shape; shape++, at++) {
        if (at == in->end || !fits(*at, *shape))
            return false;
    }
    in->at = at;
    return true;
}

static kt_span since(const char *start, const cursor *in)
{
    return (kt_span){start, (size_t)(in->at - start)};
}

static kt_span take_digits(cursor *in, int most)
{
    const char *start = in->at;
    while (most-- > 0 && take(in, "9"))
        continue;
    return since(start, in);
}

static int number_of(kt_span digits)
{
    int number = 0;
    for (size_t i = 0; i < digits.len; i++)
        number = number * 10 + (digits.at[i] - '0');
    return number;
}

static bool take_priority(cursor *in, kt_span *digits)
{
    if (!take(in, "<"))
        return false;
    *digits = take_digits(in, MAX_PRIORITY_DIGITS);
    return digits->len > 0 && take(in, ">");
}

int kt_syslog_priority(kt_span message)
{
    kt_span digits;
    cursor in = {message.at, message.at + message.len};
    return take_priority(&in, &digits) ? number_of(digits) : -1;
}

static bool take_iso_stamp(cursor *in)
{
    if (!take(in, ISO_STAMP))
        return false;
    if (take(in, ".9"))
        (void)take_digits(in, MAX_FRACTION_DIGITS - 1);
    (void)(take(in, "Z") || take(in, "+99:99") || take(in, "-99:99"));
    return true;
}

static bool take_bsd_stamp(cursor *in)
{
    return (take(in, "Aaa  ") || take(in, "Aaa ")) && take_digits(in, 2).len > 0 &&
           take(in, " " CLOCK);
}

static bool take_host(cursor *in, kt_span *host)
{
    const char *start = in->at;
    if (!take(in, "w"))
        return false;
    while (take(in, "w") || take(in, ".") || take(in, "-") || take(in, "@"))
        continue;
    *host = since(start, in);
    return true;
}

static bool take_after_version(cursor in, kt_syslog_header *header)
{
    (void)take(&in, " ");
    const char *start = in.at;
    bool iso = take_iso_stamp(&in);
    bool nil = !iso && take(&in, "-");
    if (!iso && !nil && !take_bsd_stamp(&in))
        return false;
    header->stamp = nil ? (kt_span){0} : since(start, &in);
    header->host = (kt_span){0};
    if (!take(&in, " ") || !(take_host(&in, &header->host) || ((iso || nil) && take(&in, "-"))) ||
        !take(&in, " "))
        return false;
    header->text = (kt_span){in.at, (size_t)(in.end - in.at)};
    return true;
}

bool kt_syslog_header_parse(kt_span message, kt_syslog_header *header)
{
    cursor in = {message.at, message.at + message.len};
    if (!take_priority(&in, &header->priority))
        return false;
    cursor versioned = in;
    header->version = take_digits(&versioned, 1);
    if (!take_after_version(versioned, header)) {
        header->version.len = 0; /* the digit may have begun a year */
        if (!take_after_version(in, header))
            return false;
    }
    return !memchr(header->text.at, '\r', header->text.len); /* Flume leaves these whole */
}

/* Skips what separates it from the field before. */
static int next_number(cursor *in, int digits)
{
    while (in->at < in->end && !fits(*in->at, '9'))
        in->at++;
    return number_of(take_digits(in, digits));
}

/* Reads from the day on, and returns the seconds, which it leaves out of `fields`. */
static int read_day_and_clock(cursor *in, struct tm *fields)
{
    fields->tm_mday = next_number(in, 2);
    fields->tm_hour = next_number(in, 2);
    fields->tm_min = next_number(in, 2);
    return next_number(in, 2);
}

static int64_t as_if_utc(struct tm fields)
{
    return timegm(&fields);
}

static int64_t from_local(kt_syslog_calendar *calendar, struct tm fields)
{
    int64_t minute = as_if_utc(fields);
    if (!calendar->remembers || calendar->minute != minute) {
        fields.tm_isdst = -1;
        calendar->minute_in_utc = mktime(&fields);
        calendar->minute = minute;
        calendar->remembers = true;
    }
    return calendar->minute_in_utc;
}

static int take_milliseconds(cursor *in)
{
    if (!take(in, "."))
        return 0;
    kt_span digits = take_digits(in, 3);
    (void)take_digits(in, MAX_FRACTION_DIGITS);
    int ms = number_of(digits);
    for (size_t i = digits.len; i < 3; i++)
        ms *= 10;
    return ms;
}

static int64_t iso_time(kt_syslog_calendar *calendar, cursor in)
{
    struct tm fields = {0};
    fields.tm_year = next_number(&in, 4) - 1900;
    fields.tm_mon = next_number(&in, 2) - 1;
    int64_t ms = (int64_t)read_day_and_clock(&in, &fields) * 1000;
    ms += take_milliseconds(&in);
    if (in.at == in.end)
        return from_local(calendar, fields) * 1000 + ms;
    int sign = *in.at == '-' ? -1 : 1;
    fields.tm_hour -= sign * next_number(&in, 2);
    fields.tm_min -= sign * next_number(&in, 2);
    return as_if_utc(fields) * 1000 + ms;
}

static bool bsd_time(kt_syslog_calendar *calendar, cursor in, int64_t *epoch_ms)
{
    static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
    const char *month = memmem(months, sizeof months - 1, in.at, 3);
    if (!month)
        return false;
    time_t latest = calendar->now_ms / 1000 + (time_t)MAX_DAYS_AHEAD * 24 * 3600;
    struct tm limit;
    (void)gmtime_r(&latest, &limit);
    struct tm fields = {.tm_year = limit.tm_year, .tm_mon = (int)(month - months) / 3};
    int seconds = read_day_and_clock(&in, &fields);
    if (as_if_utc(fields) > latest)
        fields.tm_year--;
    *epoch_ms = (from_local(calendar, fields) + seconds) * 1000;
    return true;
}

bool kt_syslog_time(kt_syslog_calendar *calendar, kt_span stamp, int64_t *epoch_ms)
{
    if (stamp.len == 0)
        return false;
    cursor in = {stamp.at, stamp.at + stamp.len};
    if (!fits(*stamp.at, '9'))
        return bsd_time(calendar, in, epoch_ms);
    *epoch_ms = iso_time(calendar, in);
    return true;
}
