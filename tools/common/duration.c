/* Durations, in short form and in ISO 8601's. */
#include "tools/common/moment.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/error.h"
#include "base/text.h"

#define SECOND INT64_C(1000)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)
#define BILLION INT64_C(1000000000)

typedef struct {
    const char *name; /* NULL ends a table, which has the largest unit first */
    int64_t ms;
} unit;

static const unit short_units[] = {{"w", 7 * DAY}, {"d", DAY}, {"h", HOUR}, {"m", MINUTE},
                                   {"s", SECOND},  {"ms", 1},  {0}};
static const unit iso_date_units[] = {{"W", 7 * DAY}, {"D", DAY}, {0}};
static const unit iso_time_units[] = {{"H", HOUR}, {"M", MINUTE}, {"S", SECOND}, {0}};

typedef struct {
    const char *at;
    bool iso; /* units are single letters of any case; otherwise 1M could be a month */
    bool overflowed;
    int64_t ms;
} sum;

typedef struct {
    int64_t whole;
    int64_t billionths;
} amount;

static bool at_digit(const char *at)
{
    return isdigit((unsigned char)*at);
}

static amount read_amount(sum *total)
{
    amount number = {0};
    for (; at_digit(total->at); total->at++)
        total->overflowed |= __builtin_mul_overflow(number.whole, 10, &number.whole) ||
                             __builtin_add_overflow(number.whole, *total->at - '0', &number.whole);
    if (*total->at == '.' && at_digit(total->at + 1)) {
        total->at++;
        for (int64_t weight = BILLION / 10; at_digit(total->at); weight /= 10)
            number.billionths += weight * (*total->at++ - '0');
    }
    return number;
}

static const unit *read_unit(sum *total, const unit *units)
{
    size_t len = total->iso ? 1 : strspn(total->at, "abcdefghijklmnopqrstuvwxyz");
    for (; units->name; units++) {
        if (strlen(units->name) == len && strncasecmp(total->at, units->name, len) == 0) {
            total->at += len;
            return units;
        }
    }
    return NULL;
}

/* Adds one or more terms such as 15m. False if there is none, or a unit is wrong. */
static bool add_terms(sum *total, const unit *units)
{
    if (!at_digit(total->at))
        return false;
    while (at_digit(total->at)) {
        amount number = read_amount(total);
        const unit *found = read_unit(total, units);
        if (!found)
            return false;
        int64_t ms;
        total->overflowed |=
            __builtin_mul_overflow(number.whole, found->ms, &ms) ||
            __builtin_add_overflow(ms, number.billionths * found->ms / BILLION, &ms) ||
            __builtin_add_overflow(total->ms, ms, &total->ms);
        units = found + 1;
    }
    return true;
}

static bool skip_letter(sum *total, char capital)
{
    bool found = toupper((unsigned char)*total->at) == capital;
    total->at += found;
    return found;
}

static bool add_iso_terms(sum *total)
{
    bool has_days = at_digit(total->at);
    if (has_days && !add_terms(total, iso_date_units))
        return false;
    return skip_letter(total, 'T') ? add_terms(total, iso_time_units) : has_days;
}

kt_status kt_duration_parse(const char *text, int64_t *ms, kt_error *err)
{
    sum total = {.at = text};
    total.iso = skip_letter(&total, 'P');
    bool valid = total.iso ? add_iso_terms(&total) : add_terms(&total, short_units);
    if (!valid || *total.at)
        return kt_fail(err, KT_EINVAL,
                       "'%s' is not a duration; use the units w, d, h, m, s and ms, largest first, "
                       "as in 15m or 1h30m, or ISO 8601 without months and years, as in PT1H",
                       kt_show(kt_span_of(text)).text);
    if (total.overflowed)
        return kt_fail(err, KT_EINVAL, "'%s' is too long a duration",
                       kt_show(kt_span_of(text)).text);
    *ms = total.ms;
    return KT_OK;
}
