#include "tools/size/units.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/moment.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* Far beyond any use, and near enough to 1 that no product or quotient of them overflows. */
static const double SMALLEST = 1e-9, LARGEST = 1e18;

typedef struct {
    const char *name;
    double factor;
    kt_unit unit;
} word;

static const word prefixes[] = {
    {.name = "", .factor = 1},        {.name = "k", .factor = 1e3},
    {.name = "M", .factor = 1e6},     {.name = "G", .factor = 1e9},
    {.name = "T", .factor = 1e12},    {.name = "P", .factor = 1e15},
    {.name = "Ki", .factor = 0x1p10}, {.name = "Mi", .factor = 0x1p20},
    {.name = "Gi", .factor = 0x1p30}, {.name = "Ti", .factor = 0x1p40},
    {.name = "Pi", .factor = 0x1p50}, {0},
};

static const word nouns[] = {
    {"", 1, KT_UNIT_NONE},          {"B", 1, KT_UNIT_BYTES},
    {"byte", 1, KT_UNIT_BYTES},     {"bytes", 1, KT_UNIT_BYTES},
    {"bit", 0.125, KT_UNIT_BYTES},  {"bits", 0.125, KT_UNIT_BYTES},
    {"record", 1, KT_UNIT_RECORDS}, {"records", 1, KT_UNIT_RECORDS},
    {"rec", 1, KT_UNIT_RECORDS},    {"messages", 1, KT_UNIT_RECORDS},
    {"msg", 1, KT_UNIT_RECORDS},    {"msgs", 1, KT_UNIT_RECORDS},
    {"events", 1, KT_UNIT_RECORDS}, {0},
};

static const word periods[] = {
    {.name = "s", .factor = 1},       {.name = "sec", .factor = 1},
    {.name = "second", .factor = 1},  {.name = "min", .factor = 60},
    {.name = "minute", .factor = 60}, {.name = "h", .factor = 3600},
    {.name = "hour", .factor = 3600}, {.name = "d", .factor = 86400},
    {.name = "day", .factor = 86400}, {0},
};

static const word short_times[] = {
    {.name = "ns", .factor = 1e-9},
    {.name = "us", .factor = 1e-6},
    {.name = "\xc2\xb5s", .factor = 1e-6},
    {.name = "ms", .factor = 1e-3},
    {.name = "s", .factor = 1},
    {0},
};

static const word *find(const word *table, kt_span name)
{
    for (; table->name; table++)
        if (kt_span_is_nocase(name, table->name))
            return table;
    return NULL;
}

/* Leaves what follows the number, trimmed. */
static bool take_number(kt_span *text, double *number)
{
    size_t len = 0;
    while (len < text->len && strchr("0123456789.", text->at[len]))
        len++;
    bool found = len > 0 && kt_parse_double((kt_span){text->at, len}, number);
    *text = kt_trim((kt_span){text->at + len, text->len - len});
    return found;
}

static bool apply_unit(kt_span name, kt_amount *amount)
{
    for (size_t split = 0; split <= 2 && split <= name.len; split++) {
        const word *prefix = find(prefixes, (kt_span){name.at, split});
        const word *noun = find(nouns, kt_trim((kt_span){name.at + split, name.len - split}));
        if (prefix && noun) {
            amount->value *= prefix->factor * noun->factor;
            /* "1Gi" is how Kubernetes writes bytes; nobody counts records so. */
            amount->unit = split == 2 && !noun->unit ? KT_UNIT_BYTES : noun->unit;
            return true;
        }
    }
    return false;
}

static kt_status parse(const char *whole, kt_span text, const char *examples, kt_amount *out,
                       kt_error *err)
{
    if (strchr(whole, ','))
        return kt_fail(err, KT_EINVAL,
                       "'%s' has a comma, which could be decimal or separate thousands; write "
                       "1500 or 1.5",
                       KT_SHOW(whole));
    text = kt_trim(text);
    if (!take_number(&text, &out->value) || !apply_unit(text, out))
        return kt_fail(err, KT_EINVAL, "'%s' is not %s", KT_SHOW(whole), examples);
    if (text.len >= 2 && text.at[text.len - 1] == 'b' && strchr("KMGTP", text.at[0]))
        return kt_fail(err, KT_EINVAL, "'%s' could be bytes or bits; write %.*sB or %.*sbit",
                       KT_SHOW(whole), (int)text.len - 1, text.at, (int)text.len - 1, text.at);
    if (out->value < SMALLEST || out->value > LARGEST)
        return kt_fail(err, KT_EINVAL, "'%s' must be above zero and at most 10^18", KT_SHOW(whole));
    return KT_OK;
}

kt_status kt_rate_parse(const char *text, kt_amount *out, kt_error *err)
{
    static const char examples[] = "a rate such as 200MB/s, 800Mbit/s or, in records, 500k/s";
    const char *slash = strchr(text, '/');
    const word *period = slash ? find(periods, kt_trim(kt_span_of(slash + 1))) : NULL;
    if (!period)
        return kt_fail(err, KT_EINVAL, "'%s' is not %s", KT_SHOW(text), examples);
    kt_status rc = parse(text, (kt_span){text, (size_t)(slash - text)}, examples, out, err);
    if (rc != KT_OK)
        return rc;
    out->value /= period->factor;
    if (!out->unit)
        out->unit = KT_UNIT_RECORDS;
    return KT_OK;
}

kt_status kt_amount_parse(const char *text, kt_unit bare, kt_amount *out, kt_error *err)
{
    const char *examples = bare == KT_UNIT_BYTES ? "a size such as 500, 2kB or 1GiB"
                                                 : "an amount such as 50GB or, in records, 3M";
    kt_status rc = parse(text, kt_span_of(text), examples, out, err);
    if (rc == KT_OK && !out->unit)
        out->unit = bare;
    return rc;
}

kt_status kt_seconds_parse(const char *text, double *out, kt_error *err)
{
    kt_span rest = kt_trim(kt_span_of(text));
    const word *unit = take_number(&rest, out) ? find(short_times, rest) : NULL;
    if (unit) {
        *out *= unit->factor;
    } else {
        int64_t ms;
        kt_status rc = kt_duration_parse(text, &ms, err);
        if (rc != KT_OK)
            return rc;
        *out = (double)ms / 1000;
    }
    if (*out < SMALLEST || *out > 100 * 365.25 * 86400)
        return kt_fail(err, KT_EINVAL, "'%s' must be above zero and at most 100 years",
                       KT_SHOW(text));
    return KT_OK;
}

double kt_amount_in(kt_amount amount, kt_unit unit, double record_size)
{
    if (amount.unit == unit)
        return amount.value;
    if (record_size <= 0)
        return 0;
    return unit == KT_UNIT_BYTES ? amount.value * record_size : amount.value / record_size;
}

static kt_figure figure(double value, kt_unit unit, const char *suffix)
{
    static const char *const multiples[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t step = 0;
    for (; value >= 999.95 && step + 1 < KT_COUNT(multiples); step++)
        value /= 1000;
    kt_figure out;
    (void)snprintf(out.text, sizeof out.text,
                   unit == KT_UNIT_BYTES ? "%.4g %sB%s" : "%.4g%s records%s", value,
                   multiples[step], suffix);
    return out;
}

kt_figure kt_figure_rate(double per_second, kt_unit unit)
{
    return figure(per_second, unit, "/s");
}

kt_figure kt_figure_amount(double value, kt_unit unit)
{
    return figure(value, unit, "");
}

kt_figure kt_figure_seconds(double seconds)
{
    static const struct {
        const char *large, *small;
        double small_seconds, ratio;
    } pairs[] = {{"d", "h", 3600, 24}, {"h", "min", 60, 60}, {"min", "s", 1, 60}};
    kt_figure out;
    for (size_t i = 0; i < KT_COUNT(pairs); i++) {
        double small = round(seconds / pairs[i].small_seconds);
        if (round(seconds) < pairs[i].small_seconds * pairs[i].ratio)
            continue;
        double rest = fmod(small, pairs[i].ratio);
        double large = (small - rest) / pairs[i].ratio;
        if (rest > 0)
            (void)snprintf(out.text, sizeof out.text, "%.6g %s %.2g %s", large, pairs[i].large,
                           rest, pairs[i].small);
        else
            (void)snprintf(out.text, sizeof out.text, "%.6g %s", large, pairs[i].large);
        return out;
    }
    (void)snprintf(out.text, sizeof out.text, seconds < 1 ? "%.4g ms" : "%.3g s",
                   seconds < 1 ? seconds * 1000 : seconds);
    return out;
}
