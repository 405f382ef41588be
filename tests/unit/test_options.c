#include "base/error.h"
#include "tools/common/cluster_options.h"
#include "tools/common/help.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

typedef struct {
    bool sync;
    const char *topic;
    int64_t offset;
    int64_t timeout;
    int codec;
    kt_strings groups;
    kt_pairs properties;
    kt_strings files;
    kt_cluster_options cluster;
} sample;

#define AT(member) .offset = offsetof(sample, member)

static const char *const codecs[] = {"none", "gzip", "zstd", NULL};

static const kt_option table[] = {
    {.name = "sync", AT(sync), .help = "Wait."},
    {.name = "topic",
     .aliases = {"whitelist"},
     .type = KT_OPTION_TEXT,
     AT(topic),
     .required = true},
    {.name = "offset",
     .aliases = {"o"},
     .type = KT_OPTION_INT,
     AT(offset),
     .min = -2,
     .max = INT64_MAX},
    {.name = "timeout", .type = KT_OPTION_INT, AT(timeout), .max = 9000, .fallback = "1000"},
    {.name = "codec", .type = KT_OPTION_CHOICE, AT(codec), .choices = codecs, .bare = "gzip"},
    {.name = "group", .type = KT_OPTION_LIST, AT(groups)},
    {.name = "linger",
     .type = KT_OPTION_INT,
     AT(properties),
     .max = 99,
     .property = "linger.ms",
     .fallback = "5"},
    {.name = "line-reader", .aliases = {"z"}, .refusal = "it names a Java class"},
    {0},
};

static const kt_option_group groups[] = {
    {"Sample", table, 0},
    {"Cluster", kt_cluster_option_table, offsetof(sample, cluster)},
    {0},
};

static const kt_example examples[] = {{"Do it", "sample --topic first"}, {0}};

static const kt_command command = {
    .name = "sample",
    .usage = "[FILE]...",
    .summary = "A sample.",
    .groups = groups,
    .examples = examples,
    .takes_operands = true,
    .operands_offset = offsetof(sample, files),
};

static sample got;
static kt_standard_options standard;
static kt_error error;

static int release(void **state)
{
    (void)state;
    kt_options_free(&command, &got);
    got = (sample){0};
    return 0;
}

/* Splits `line` at spaces, and parses it into the variables above. */
static kt_status parse_as(const kt_command *which, const char *line)
{
    static char words[512];
    char *argv[32] = {"sample"};
    int argc = 1;
    release(NULL);
    (void)snprintf(words, sizeof words, "%s", line);
    for (char *word = strtok(words, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    return kt_options_parse(which, argc, argv, &got, &standard, &error);
}

static void accept_line(const char *line)
{
    if (parse_as(&command, line) != KT_OK)
        fail_msg("%s: %s", line, error.message);
}

static void absent_options_are_unset_or_default(void **state)
{
    (void)state;
    accept_line("--topic t");
    assert_false(got.sync);
    assert_true(got.offset == KT_UNSET);
    assert_int_equal(got.timeout, 1000);
    assert_int_equal(got.codec, -1);
    assert_int_equal(got.properties.count, 0);
}

static void every_spelling_gives_the_value(void **state)
{
    (void)state;
    static const char *const lines[] = {"--topic a=b", "--topic=a=b", "-topic a=b", "-topic=a=b",
                                        "--whitelist a=b"};
    for (size_t i = 0; i < KT_COUNT(lines); i++) {
        accept_line(lines[i]);
        assert_string_equal(got.topic, "a=b");
    }
}

static void values_may_start_with_a_dash(void **state)
{
    (void)state;
    accept_line("--offset -2 --topic -x --group --- --group=--sync");
    assert_true(got.offset == -2);
    assert_string_equal(got.topic, "-x");
    assert_int_equal(got.groups.count, 2);
    assert_string_equal(got.groups.items[0], "---");
    assert_string_equal(got.groups.items[1], "--sync");
}

static void an_optional_value_may_be_left_out(void **state)
{
    (void)state;
    accept_line("--codec --topic t");
    assert_int_equal(got.codec, 1);
    accept_line("--topic t --codec");
    assert_int_equal(got.codec, 1);
    accept_line("--codec ZSTD --topic t");
    assert_int_equal(got.codec, 2);
}

static void operands_go_anywhere(void **state)
{
    (void)state;
    accept_line("a --topic t - -- topic --help");
    static const char *const expected[] = {"a", "-", "topic", "--help"};
    assert_int_equal(got.files.count, KT_COUNT(expected));
    for (size_t i = 0; i < KT_COUNT(expected); i++)
        assert_string_equal(got.files.items[i], expected[i]);
    assert_false(standard.help);
}

static void help_wins_over_mistakes(void **state)
{
    (void)state;
    accept_line("--nonsense --offset x -h");
    assert_true(standard.help);
    accept_line("--version");
    assert_true(standard.version);
}

static void mistakes_are_explained(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "--topic is required"},
        {"--topci t", "unknown option '--topci'; did you mean --topic?"},
        {"--bootstrap x", "unknown option '--bootstrap'; did you mean --bootstrap-server?"},
        {"--password=secret", "unknown option '--password=...'"},
        {"--topic", "--topic needs a value"},
        {"--topic --sync", "--topic needs a value before --sync"},
        {"--topic -sync", "--topic needs a value before -sync"},
        {"--sync=true", "--sync takes no value"},
        {"--topic a --topic b", "--topic is given more than once"},
        {"--topic a --whitelist b", "--topic and --whitelist are the same option; give only one"},
        {"--offset 1x", "--offset takes a whole number, not '1x'"},
        {"--offset=", "--offset takes a whole number, not ''"},
        {"--offset -3", "--offset must be at least -2, not -3"},
        {"--offset 9223372036854775808",
         "--offset must be at most 9223372036854775807, not 9223372036854775808"},
        {"--linger 100", "--linger must be at most 99, not 100"},
        {"--codec zip", "--codec takes none, gzip or zstd, not 'zip'"},
        {"--command-property ssl.key.password:secret",
         "--command-property takes NAME=VALUE, but 'ssl.key.password...' has no '='"},
        {"--command-property =1", "--command-property takes NAME=VALUE, but the name is empty"},
        {"--line-reader a.B", "--line-reader is not supported: it names a Java class"},
        {"-z a.B", "-z is not supported: it names a Java class"},
        {"-o", "-o needs a value"},
        {"-o x", "-o takes a whole number, not 'x'"},
        {"-o -3", "-o must be at least -2, not -3"},
        {"-o 1 -o 2", "-o is given more than once"},
        {"-o 1 --offset 2", "-o and --offset are the same option; give only one"},
        {"-- topic first", "'-- topic' has a space in it; did you mean --topic?"},
        {"\u2013topic t", "'\u2013topic' starts with a typographic dash; type --topic"},
        {"-\u2014sync", "'-\u2014sync' starts with a typographic dash; type --sync"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        assert_int_equal(parse_as(&command, cases[i][0]), KT_EINVAL);
        assert_string_equal(error.message, cases[i][1]);
    }

    kt_command without_operands = command;
    without_operands.takes_operands = false;
    assert_int_equal(parse_as(&without_operands, "--topic t sync"), KT_EINVAL);
    assert_string_equal(error.message, "unexpected argument 'sync'; did you mean --sync?");
}

static void help_comes_from_the_table(void **state)
{
    (void)state;
    kt_buffer buffer = {0};
    kt_help_render(&command, &buffer);
    const char *text = kt_buffer_text(&buffer);
    assert_non_null(strstr(text, "\n  --codec [VALUE]             One of none, gzip, zstd."));
    assert_non_null(strstr(text, "Sets linger.ms. Default: 5.\n"));
    assert_non_null(strstr(text, "Required. Also --whitelist.\n"));
    assert_null(strstr(text, "line-reader"));
    assert_string_equal(strstr(text, "Examples:"),
                        "Examples:\n  # Do it\n  sample --topic first\n");
    for (const char *line = text; *line; line = strchr(line, '\n') + 1)
        assert_in_range(strcspn(line, "\n"), 0, 80);
    kt_buffer_free(&buffer);
}

/* The config for `flags`, over a properties file that holds `file`. */
static kt_config *configure(const char *file, const char *flags)
{
    char path[] = "/tmp/kt-options-XXXXXX";
    int fd = mkstemp(path);
    assert_int_equal(dprintf(fd, "%s", file), strlen(file));
    close(fd);
    char line[256];
    (void)snprintf(line, sizeof line, "--topic t --producer.config %s %s", path, flags);
    accept_line(line);
    kt_config *config;
    kt_cluster_options_config(&got.cluster, &got.properties, &config, &error);
    unlink(path);
    return config;
}

static void check_property(const char *file, const char *flags, const char *name, const char *value)
{
    kt_config *config = configure(file, flags);
    assert_non_null(config);
    const char *found = kt_config_get(config, name);
    assert_string_equal(found ? found : "unset", value);
    kt_config_free(config);
}

static void a_flag_beats_a_property_beats_the_file(void **state)
{
    (void)state;
    check_property("linger.ms=1", "", "linger.ms", "1");
    check_property("linger.ms=1", "--producer-property linger.ms=2", "linger.ms", "2");
    check_property("linger.ms=1", "--linger 3 --command-property linger.ms=2", "linger.ms", "3");
}

static void the_cluster_is_the_first_one_named(void **state)
{
    (void)state;
    const char *servers = "bootstrap.servers";
    const char *file = "bootstrap.servers=file:1\nzookeeper.connect=file:2";
    unsetenv("KT_BOOTSTRAP_SERVER");
    check_property("", "", servers, "localhost:9092");
    setenv("KT_BOOTSTRAP_SERVER", "env:1", 1);
    check_property("", "", servers, "env:1");
    check_property("zookeeper.connect=file:2", "", servers, "unset");
    check_property(file, "", servers, "file:1");
    check_property(file, "", "zookeeper.connect", "unset");
    check_property(file, "--zookeeper z:1", servers, "unset");
    check_property(file, "--zookeeper z:1", "zookeeper.connect", "z:1");
    check_property(file, "--zookeeper z:1 --broker-list l:1", servers, "l:1");
    check_property(file, "--bootstrap-server b:1 --broker-list l:1", servers, "b:1");

    assert_null(configure(file, "--bootstrap-server="));
    assert_string_equal(error.message, "--bootstrap-server is empty; give it HOST:PORT");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(absent_options_are_unset_or_default),
        cmocka_unit_test(every_spelling_gives_the_value),
        cmocka_unit_test(values_may_start_with_a_dash),
        cmocka_unit_test(an_optional_value_may_be_left_out),
        cmocka_unit_test(operands_go_anywhere),
        cmocka_unit_test(help_wins_over_mistakes),
        cmocka_unit_test(mistakes_are_explained),
        cmocka_unit_test(help_comes_from_the_table),
        cmocka_unit_test(a_flag_beats_a_property_beats_the_file),
        cmocka_unit_test(the_cluster_is_the_first_one_named),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
