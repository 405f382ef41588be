/*
 * The C library converts only in the zone of the whole process. A zone file is a list of past
 * changes, then a POSIX TZ string with the yearly rule for all later times.
 */
#include "agent/time_zone.h"

#include "base/error.h"
#include "base/file.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    HOUR = 3600,
    DAY = 24 * HOUR,
    MAX_FILE_BYTES = 256 * 1024,
    HEADER_BYTES = 44,
    TYPE_BYTES = 6,
};

/* The `week`th `weekday` of `month`, 5 being the last, at `time_s` on the clock before it. */
typedef struct {
    int month, week, weekday, time_s;
} yearly_change;

struct kt_time_zone {
    int32_t first_offset;
    int32_t standard, summer; /* after the last listed change; equal without summer time */
    yearly_change to_summer, to_standard;
    size_t count;
    struct {
        int64_t at;
        int32_t offset;
    } changes[];
};

static bool skip(const char **at, char wanted)
{
    return **at == wanted && ++*at;
}

static bool read_number(const char **at, int least, int most, int *out)
{
    const char *start = *at;
    for (*out = 0; isdigit((unsigned char)**at) && *out <= most; ++*at)
        *out = *out * 10 + (**at - '0');
    return *at > start && *out >= least && *out <= most;
}

static bool read_clock(const char **at, int *seconds)
{
    int hours, minutes = 0, rest = 0;
    bool negative = !skip(at, '+') && skip(at, '-');
    if (!read_number(at, 0, 167, &hours) || (skip(at, ':') && !read_number(at, 0, 59, &minutes)) ||
        (skip(at, ':') && !read_number(at, 0, 59, &rest)))
        return false;
    *seconds = (hours * HOUR + minutes * 60 + rest) * (negative ? -1 : 1);
    return true;
}

static void skip_abbreviation(const char **at)
{
    if (skip(at, '<')) {
        *at += strcspn(*at, ">");
        skip(at, '>');
        return;
    }
    while (isalpha((unsigned char)**at))
        ++*at;
}

static bool read_change(const char **at, yearly_change *change)
{
    change->time_s = 2 * HOUR;
    return skip(at, ',') && skip(at, 'M') && read_number(at, 1, 12, &change->month) &&
           skip(at, '.') && read_number(at, 1, 5, &change->week) && skip(at, '.') &&
           read_number(at, 0, 6, &change->weekday) &&
           (!skip(at, '/') || read_clock(at, &change->time_s));
}

/* Such as "CET-1CEST,M3.5.0,M10.5.0/3". Without one that parses, the last offset goes on. */
static void read_rule(const char *at, kt_time_zone *zone)
{
    int west, summer_west;
    skip_abbreviation(&at);
    if (!read_clock(&at, &west))
        return;
    skip_abbreviation(&at);
    summer_west = west - HOUR;
    if ((*at == ',' || read_clock(&at, &summer_west)) && read_change(&at, &zone->to_summer) &&
        read_change(&at, &zone->to_standard)) {
        zone->standard = -west;
        zone->summer = -summer_west;
    }
}

static uint64_t big_endian(const char *at, size_t len)
{
    uint64_t value = 0;
    for (size_t i = 0; i < len; i++)
        value = value << 8 | (unsigned char)at[i];
    return value;
}

typedef struct {
    const char *data;
    uint64_t changes, types;
} zone_block;

/* Takes a header and its data off the front of `rest`. */
static bool read_block(kt_span *rest, uint64_t time_bytes, zone_block *block)
{
    if (rest->len < HEADER_BYTES || memcmp(rest->at, "TZif", 4) != 0)
        return false;
    const char *counts = rest->at + 20;
    *block = (zone_block){rest->at + HEADER_BYTES, big_endian(counts + 12, 4),
                          big_endian(counts + 16, 4)};
    uint64_t len = HEADER_BYTES + big_endian(counts, 4) + big_endian(counts + 4, 4) +
                   big_endian(counts + 8, 4) * (time_bytes + 4) +
                   block->changes * (time_bytes + 1) + block->types * TYPE_BYTES +
                   big_endian(counts + 20, 4);
    if (len > rest->len)
        return false;
    *rest = (kt_span){rest->at + len, rest->len - len};
    return true;
}

static bool read_offset(const zone_block *block, size_t type, int32_t *offset)
{
    if (type >= block->types)
        return false;
    *offset = (int32_t)big_endian(block->data + block->changes * 9 + type * TYPE_BYTES, 4);
    return *offset > -2 * DAY && *offset < 2 * DAY;
}

kt_status kt_time_zone_parse(kt_span file, kt_time_zone **out, kt_error *err)
{
    *out = NULL;
    zone_block narrow, block;
    if (!read_block(&file, 4, &narrow) || !read_block(&file, 8, &block))
        return kt_fail(err, KT_ECORRUPT, "not a whole zone file");
    kt_time_zone *zone = calloc(1, sizeof *zone + block.changes * sizeof zone->changes[0]);
    if (!zone)
        return kt_fail_nomem(err);
    zone->count = block.changes;
    bool valid = read_offset(&block, 0, &zone->first_offset);
    for (size_t i = 0; valid && i < zone->count; i++) {
        zone->changes[i].at = (int64_t)big_endian(block.data + i * 8, 8);
        valid = read_offset(&block, (unsigned char)block.data[zone->count * 8 + i],
                            &zone->changes[i].offset);
    }
    if (!valid) {
        free(zone);
        return kt_fail(err, KT_ECORRUPT, "the zone file has an impossible offset");
    }
    zone->standard = zone->summer =
        zone->count ? zone->changes[zone->count - 1].offset : zone->first_offset;
    char rule[128] = "";
    if (file.len > 1 && file.len <= sizeof rule)
        memcpy(rule, file.at + 1, file.len - 1);
    read_rule(rule, zone);
    *out = zone;
    return KT_OK;
}

/* Java's "GMT+8", "GMT+0800" and "GMT+08:00" are east of Greenwich, unlike POSIX's. */
static bool read_fixed_offset(const char *name, int32_t *offset)
{
    *offset = 0;
    if (strcmp(name, "UTC") == 0 || strcmp(name, "GMT") == 0)
        return true;
    if (!kt_starts_with(name, "GMT+") && !kt_starts_with(name, "GMT-"))
        return false;
    const char *at = name + 4;
    int hours, minutes = 0;
    if (!read_number(&at, 0, 2359, &hours))
        return false;
    if (at - name > 6) {
        minutes = hours % 100;
        hours /= 100;
    } else if (skip(&at, ':') && (strlen(at) != 2 || !read_number(&at, 0, 59, &minutes))) {
        return false;
    }
    *offset = (hours * HOUR + minutes * 60) * (name[3] == '-' ? -1 : 1);
    return !*at && hours < 24 && minutes < 60;
}

static const char *full_name(const char *name)
{
    static const char *const short_names[][2] = {
        {"ACT", "Australia/Darwin"},    {"AET", "Australia/Sydney"},
        {"ART", "Africa/Cairo"},        {"AGT", "America/Argentina/Buenos_Aires"},
        {"AST", "America/Anchorage"},   {"BET", "America/Sao_Paulo"},
        {"BST", "Asia/Dhaka"},          {"CAT", "Africa/Harare"},
        {"CNT", "America/St_Johns"},    {"CST", "America/Chicago"},
        {"CTT", "Asia/Shanghai"},       {"EAT", "Africa/Addis_Ababa"},
        {"ECT", "Europe/Paris"},        {"IET", "America/Indiana/Indianapolis"},
        {"IST", "Asia/Kolkata"},        {"JST", "Asia/Tokyo"},
        {"MIT", "Pacific/Apia"},        {"NET", "Asia/Yerevan"},
        {"NST", "Pacific/Auckland"},    {"PLT", "Asia/Karachi"},
        {"PNT", "America/Phoenix"},     {"PRT", "America/Puerto_Rico"},
        {"PST", "America/Los_Angeles"}, {"SST", "Pacific/Guadalcanal"},
        {"VST", "Asia/Ho_Chi_Minh"},
    };
    for (size_t i = 0; i < KT_COUNT(short_names); i++)
        if (strcmp(name, short_names[i][0]) == 0)
            return short_names[i][1];
    return name;
}

static kt_status load(const char *name, kt_time_zone **out, kt_error *err)
{
    const char *folder = getenv("TZDIR");
    if (!folder || !*folder)
        folder = "/usr/share/zoneinfo";
    if (access(folder, X_OK) < 0)
        return kt_fail(err, KT_EIO, "%s is missing; install tzdata", folder);
    kt_buffer path = {0}, file = {0};
    kt_buffer_printf(&path, "%s/%s", folder, full_name(name));
    kt_status rc;
    if (strchr(name, '.') || access(kt_buffer_text(&path), F_OK) < 0)
        rc = kt_fail(err, KT_ENOTFOUND, "%s has no zone %s", folder, KT_SHOW(name));
    else if ((rc = kt_file_read(path.data, MAX_FILE_BYTES, &file, err)) == KT_OK)
        rc = kt_time_zone_parse((kt_span){file.data, file.len}, out, err);
    kt_buffer_free(&file);
    kt_buffer_free(&path);
    return rc;
}

kt_status kt_time_zone_open(const char *name, kt_time_zone **out, kt_error *err)
{
    *out = NULL;
    int32_t offset;
    if (!read_fixed_offset(name, &offset))
        return load(name, out, err);
    if (!(*out = calloc(1, sizeof **out)))
        return kt_fail_nomem(err);
    (*out)->standard = (*out)->summer = offset;
    return KT_OK;
}

void kt_time_zone_close(kt_time_zone *zone)
{
    free(zone);
}

static int64_t instant_of(const yearly_change *change, int tm_year, int32_t offset_before)
{
    struct tm first = {.tm_year = tm_year, .tm_mon = change->month - 1, .tm_mday = 1};
    struct tm next = {.tm_year = tm_year, .tm_mon = change->month, .tm_mday = 1};
    int64_t midnight = timegm(&first);
    midnight += (int64_t)((change->weekday - first.tm_wday + 7) % 7 + (change->week - 1) * 7) * DAY;
    if (midnight >= timegm(&next))
        midnight -= (int64_t)7 * DAY;
    return midnight + change->time_s - offset_before;
}

static int32_t offset_by_rule(const kt_time_zone *zone, int64_t epoch_s)
{
    struct tm date;
    if (zone->summer == zone->standard || !gmtime_r(&(time_t){epoch_s + zone->standard}, &date))
        return zone->standard;
    int64_t start = instant_of(&zone->to_summer, date.tm_year, zone->standard);
    int64_t end = instant_of(&zone->to_standard, date.tm_year, zone->summer);
    bool summer =
        start < end ? epoch_s >= start && epoch_s < end : epoch_s >= start || epoch_s < end;
    return summer ? zone->summer : zone->standard;
}

int32_t kt_time_zone_offset(const kt_time_zone *zone, int64_t epoch_s)
{
    struct tm local;
    if (!zone)
        return localtime_r(&(time_t){epoch_s}, &local) ? (int32_t)local.tm_gmtoff : 0;
    size_t passed = 0;
    for (size_t end = zone->count; passed < end;) {
        size_t middle = passed + (end - passed) / 2;
        if (zone->changes[middle].at <= epoch_s)
            passed = middle + 1;
        else
            end = middle;
    }
    if (passed == zone->count)
        return offset_by_rule(zone, epoch_s);
    return passed ? zone->changes[passed - 1].offset : zone->first_offset;
}
