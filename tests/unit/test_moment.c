#include "tools/common/moment.h"

#include <stdlib.h>

#include "base/error.h"
#include "tests/unit/expect.h"

#define NOW INT64_C(1704164645678) /* 2024-01-02T03:04:05.678Z */

/* Rules rather than names, so that no zone database is needed. */
#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define HAVANA "CST5CDT,M3.2.0/0,M11.1.0/1" /* changes at midnight */
#define LORD_HOWE "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"

static void expect_moment(const char *text, const char *utc)
{
    int64_t ms = -1;
    EXPECT_OK(kt_moment_parse(text, KT_ZONE_LOCAL, NOW, &ms, &err));
    assert_string_equal(kt_moment_show(ms).text, utc);
}

static void expect_refused(const char *text, const char *why)
{
    int64_t ms;
    EXPECT_ERROR(kt_moment_parse(text, KT_ZONE_LOCAL, NOW, &ms, &err), KT_EINVAL, why);
}

static void durations(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        int64_t ms;
    } good[] = {
        {"0s", 0},           {"250ms", 250},       {"15m", 900000},    {"1h30m", 5400000},
        {"1.5d", 129600000}, {"1w", 604800000},    {"1m1ms", 60001},   {"PT1H", 3600000},
        {"pt0.25s", 250},    {"P1DT1M", 86460000}, {"P2D", 172800000},
    };
    static const char *const bad[] = {"",  "15", "m",   "-1s", "1M",   "1m1h", "1s1s", "1.s",
                                      "P", "PT", "P1M", "P1Y", "P1DT", "PT1",  "1s ",  "1mo"};
    int64_t ms = -1;
    for (size_t i = 0; i < KT_COUNT(good); i++) {
        EXPECT_OK(kt_duration_parse(good[i].text, &ms, &err));
        assert_int_equal(ms, good[i].ms);
    }
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        EXPECT_ERROR(kt_duration_parse(bad[i], &ms, &err), KT_EINVAL, "is not a duration");
    EXPECT_ERROR(kt_duration_parse("99999999999999999999ms", &ms, &err), KT_EINVAL, "too long");
    EXPECT_ERROR(kt_duration_parse("9999999999999w", &ms, &err), KT_EINVAL, "too long");
}

static void every_form_of_a_moment(void **state)
{
    (void)state;
    setenv("TZ", BERLIN, 1);
    static const char *const same[] = {
        "2024-01-02T03:04:05.678Z",
        "2024-01-02 04:04:05,678",
        "2024-01-02t08:34:05.678+05:30",
        "2024-01-01 19:04:05.678 -0800",
        "2024-01-02T05:04:05.678000+02",
        "20240102T030405.678Z",
        "2024-01-02 03:04:05.6771 UTC",
        "1704164645678",
        "now",
    };
    for (size_t i = 0; i < KT_COUNT(same); i++)
        expect_moment(same[i], "2024-01-02T03:04:05.678Z");
    static const char *const earlier[] = {"15m", "15m ago", "-15m", "PT15M"};
    for (size_t i = 0; i < KT_COUNT(earlier); i++)
        expect_moment(earlier[i], "2024-01-02T02:49:05.678Z");
    expect_moment("2024-02-29", "2024-02-28T23:00:00.000Z");
    expect_moment("2024-07-01 12:00", "2024-07-01T10:00:00.000Z");
    expect_moment("2024-12-31T24:00Z", "2025-01-01T00:00:00.000Z");
    expect_moment("1970-01-01", "1970-01-01T00:00:00.000Z");
    expect_moment("9999w", "1970-01-01T00:00:00.000Z");

    int64_t ms = -1;
    EXPECT_OK(kt_moment_parse("2024-01-02T03:04:05.678", KT_ZONE_UTC, 0, &ms, &err));
    assert_int_equal(ms, NOW);
}

static void nothing_is_guessed(void **state)
{
    (void)state;
    expect_refused("01/02/2024", "'01/02/2024' is ambiguous");
    expect_refused("1.2.24 10:00", "is ambiguous");
    expect_refused("20240102", "write 2024-01-02 or");
    expect_refused("1704164645", "write 1704164645000 or");
    expect_refused("1704164645678000", "past the year 9999");
    expect_refused("2023-02-29", "no such date");
    expect_refused("2024-13-01", "no such date");
    expect_refused("2024-01-02T24:01", "no such date or time");
    expect_refused("2024-01-02 03:04 CST", "'CST', which is not a zone");
    expect_refused("2024-01-02T03:04+19:00", "not a zone");
    static const char *const bad[] = {"", "-1", "yesterday", "2024-01", "2024-01-02T", "03:04"};
    for (size_t i = 0; i < KT_COUNT(bad); i++)
        expect_refused(bad[i], "is not a time");

    setenv("TZ", "Europe/Berlim", 1);
    expect_refused("2024-01-02", "TZ=Europe/Berlim is not a zone");
    expect_moment("2024-01-02T00:00Z", "2024-01-02T00:00:00.000Z");
}

static void changes_of_the_clocks(void **state)
{
    (void)state;
    setenv("TZ", BERLIN, 1);
    expect_moment("2024-03-31 01:59:59.999", "2024-03-31T00:59:59.999Z");
    expect_refused("2024-03-31 02:00", "skip it; add a zone, +01:00 or +02:00");
    expect_moment("2024-03-31 03:00", "2024-03-31T01:00:00.000Z");
    expect_moment("2024-10-27 01:59:59", "2024-10-26T23:59:59.000Z");
    expect_refused("2024-10-27 02:00", "twice; add a zone, +02:00 or +01:00");
    expect_moment("2024-10-27 02:30+01:00", "2024-10-27T01:30:00.000Z");
    expect_moment("2024-10-27 03:00", "2024-10-27T02:00:00.000Z");

    setenv("TZ", LORD_HOWE, 1);
    expect_refused("2024-04-07 01:45", "twice; add a zone, +11:00 or +10:30");

    setenv("TZ", HAVANA, 1);
    expect_moment("2024-03-10", "2024-03-10T05:00:00.000Z");
    expect_moment("2024-11-03", "2024-11-03T04:00:00.000Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(durations),
        cmocka_unit_test(every_form_of_a_moment),
        cmocka_unit_test(nothing_is_guessed),
        cmocka_unit_test(changes_of_the_clocks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
