#include "agent/interceptors/joda.h"

#include "agent/interceptors/calendar.h"
#include "base/error.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum {
    YEAR_DIGITS = 9,
    MOST_DIGITS = 18
};

typedef struct {
    char letter;
    kt_time_field field;
    size_t digits; /* at most, unless the pattern has more letters; 0 for what is not a number */
    int min, max;
} symbol;

static const symbol symbols[] = {
    {'y', KT_TIME_YEAR, YEAR_DIGITS, 0, 0}, {'Y', KT_TIME_YEAR, YEAR_DIGITS, 0, 0},
    {'M', KT_TIME_MONTH, 2, 1, 12},         {'d', KT_TIME_DAY, 2, 1, 31},
    {'D', KT_TIME_DAY_OF_YEAR, 3, 1, 366},  {'e', KT_TIME_WEEKDAY, 1, 1, 7},
    {'E', KT_TIME_WEEKDAY, 0, 0, 0},        {'a', KT_TIME_HALF_DAY, 0, 0, 0},
    {'H', KT_TIME_HOUR, 2, 0, 23},          {'k', KT_TIME_HOUR, 2, 1, 24},
    {'K', KT_TIME_HOUR_OF_HALF, 2, 0, 11},  {'h', KT_TIME_HOUR_OF_HALF, 2, 1, 12},
    {'m', KT_TIME_MINUTE, 2, 0, 59},        {'s', KT_TIME_SECOND, 2, 0, 59},
    {'S', KT_TIME_MILLISECOND, 1, 0, 0},    {'Z', KT_TIME_OFFSET, 0, 0, 0},
    {'z', KT_TIME_OFFSET, 0, 0, 0},
};

static const char *const months[] = {"January",  "February", "March",  "April",     "May",
                                     "June",     "July",     "August", "September", "October",
                                     "November", "December", NULL};
static const char *const weekdays[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                       "Friday", "Saturday", "Sunday",    NULL};
static const char *const half_days[] = {"AM", "PM", NULL};

static const struct {
    const char *name;
    int64_t hours;
} zones[] = {{"UTC", 0},  {"UT", 0},   {"GMT", 0},  {"EST", -5}, {"EDT", -4}, {"CST", -6},
             {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};

typedef struct {
    const symbol *symbol; /* NULL for a literal byte */
    size_t width;
    char literal;
} token;

struct kt_joda {
    int64_t first_short_year; /* two digits name one of the hundred years from this */
    kt_local_zone zone;
    size_t count;
    token tokens[]; /* and a zeroed one */
};

static kt_status take_field(const char **at, token *next, kt_error *err)
{
    char letter = **at;
    for (; **at == letter; ++*at)
        next->width++;
    for (size_t i = 0; i < KT_COUNT(symbols); i++) {
        if (symbols[i].letter == letter)
            next->symbol = &symbols[i];
    }
    if (!next->symbol)
        return kt_fail(err, KT_ECONFIG, "the letter %c is %s", letter,
                       strchr("GCxw", letter) ? "not supported"
                                              : "no field of a time; put plain text in 'quotes'");
    if ((letter == 'Z' && next->width > 2) || (letter == 'z' && next->width > 3))
        return kt_fail(err, KT_ECONFIG, "long names of time zones are not supported; use Z or z");
    if (next->width > MOST_DIGITS)
        return kt_fail(err, KT_ECONFIG, "%c comes more than %d times", letter, MOST_DIGITS);
    return KT_OK;
}

kt_status kt_joda_compile(const char *pattern, kt_joda **out, kt_error *err)
{
    *out = NULL;
    kt_joda *joda = calloc(1, sizeof *joda + (strlen(pattern) + 1) * sizeof(token));
    if (!joda)
        return kt_fail_nomem(err);
    struct tm now = {0};
    gmtime_r(&(time_t){time(NULL)}, &now);
    joda->first_short_year = 1900 + now.tm_year - 80;

    kt_status rc = KT_OK;
    for (bool quoted = false; *pattern && rc == KT_OK;) {
        if (*pattern == '\'' && *++pattern != '\'')
            quoted = !quoted;
        else if (quoted || !isalpha((unsigned char)*pattern))
            joda->tokens[joda->count++].literal = *pattern++;
        else
            rc = take_field(&pattern, &joda->tokens[joda->count++], err);
    }
    if (rc == KT_OK)
        *out = joda;
    else
        free(joda);
    return rc;
}

static bool take_text(kt_span *rest, const char *text, size_t len)
{
    if (rest->len < len || strncasecmp(rest->at, text, len) != 0)
        return false;
    *rest = (kt_span){rest->at + len, rest->len - len};
    return true;
}

/* Returns how many it took. */
static size_t take_digits(kt_span *rest, size_t most, int64_t *value)
{
    size_t count = 0;
    for (*value = 0; count < most && count < rest->len && isdigit((unsigned char)rest->at[count]);)
        *value = *value * 10 + (rest->at[count++] - '0');
    *rest = (kt_span){rest->at + count, rest->len - count};
    return count;
}

/* 0 when there is none. */
static int64_t take_sign(kt_span *rest)
{
    return take_text(rest, "-", 1) ? -1 : take_text(rest, "+", 1);
}

/* A whole name, or its first three letters. */
static bool take_name(kt_span *rest, const char *const *names, int64_t *value)
{
    for (*value = 1; *names; names++, ++*value) {
        if (take_text(rest, *names, strlen(*names)) || take_text(rest, *names, strnlen(*names, 3)))
            return true;
    }
    return false;
}

static bool is_number(const token *field)
{
    return field->symbol && field->symbol->digits > 0 &&
           !(field->symbol->letter == 'M' && field->width > 2);
}

static bool take_year(const kt_joda *joda, const token *field, kt_span *rest, int64_t *year)
{
    bool abuts = is_number(field + 1) && field->width < YEAR_DIGITS;
    int64_t sign = take_sign(rest);
    size_t digits = take_digits(rest, abuts ? field->width : YEAR_DIGITS, year);
    if (field->width == 2 && digits == 2 && !sign)
        *year = joda->first_short_year + (*year + 100 - joda->first_short_year % 100) % 100;
    else if (sign)
        *year *= sign;
    return digits > 0 && (field->symbol->letter == 'y' || *year > 0);
}

static bool take_fraction(kt_span *rest, size_t most, int64_t *ms)
{
    size_t digits = take_digits(rest, most, ms);
    for (size_t i = digits; i < 3; i++)
        *ms *= 10;
    for (size_t i = digits; i > 3; i--)
        *ms /= 10;
    return digits > 0;
}

/* Z, +01, +0130 or +01:30, and perhaps seconds. */
static bool take_offset(kt_span *rest, int64_t *seconds)
{
    *seconds = 0;
    if (take_text(rest, "Z", 1))
        return true;
    int64_t sign = take_sign(rest);
    int64_t part;
    if (!sign || take_digits(rest, 2, &part) != 2 || part > 23)
        return false;
    *seconds = sign * part * 3600;
    bool colons = rest->len > 0 && *rest->at == ':';
    for (int64_t unit = 60; unit > 0 && (!colons || take_text(rest, ":", 1)); unit /= 60) {
        size_t digits = take_digits(rest, 2, &part);
        if (digits != 2 || part > 59)
            return digits == 0 && !colons;
        *seconds += sign * part * unit;
    }
    return true;
}

static bool take_zone(kt_span *rest, int64_t *seconds)
{
    for (size_t i = 0; i < KT_COUNT(zones); i++) {
        *seconds = zones[i].hours * 3600;
        if (take_text(rest, zones[i].name, strlen(zones[i].name)))
            return true;
    }
    return false;
}

static bool take_value(const kt_joda *joda, const token *field, kt_span *rest, int64_t *value)
{
    const symbol *kind = field->symbol;
    switch (kind->letter) {
    case 'y':
    case 'Y':
        return take_year(joda, field, rest, value);
    case 'E':
        return take_name(rest, weekdays, value);
    case 'a':
        return take_name(rest, half_days, value);
    case 'S':
        return take_fraction(rest, field->width, value);
    case 'Z':
        return take_offset(rest, value);
    case 'z':
        return take_zone(rest, value);
    default:
        if (!is_number(field))
            return take_name(rest, months, value);
        return take_digits(rest, field->width > kind->digits ? field->width : kind->digits,
                           value) &&
               *value >= kind->min && *value <= kind->max;
    }
}

bool kt_joda_parse(kt_joda *joda, kt_span text, int64_t *epoch_ms)
{
    kt_written_time written = {0};
    if (text.len == 0)
        return false;
    for (const token *next = joda->tokens; next < joda->tokens + joda->count; next++) {
        if (next->symbol)
            written.has[next->symbol->field] = true;
        if (next->symbol ? !take_value(joda, next, &text, &written.value[next->symbol->field])
                         : !take_text(&text, &next->literal, 1))
            return false;
    }
    return text.len == 0 && kt_calendar_instant(&written, &joda->zone, epoch_ms);
}

void kt_joda_free(kt_joda *joda)
{
    free(joda);
}
