#include "base/prop_table.h"
#include "base/properties.h"
#include "settings_support.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BYTES(literal) ((kt_span){literal, sizeof(literal) - 1})

static kt_status record(void *context, const kt_property *p, kt_error *err)
{
    (void)err;
    kt_buffer_printf(context, "%zu[%s][%s]", p->line, p->name, p->value);
    return KT_OK;
}

/* `expected` has the properties and warnings in order, then any error. */
static void assert_parses(kt_span text, const char *expected)
{
    kt_buffer seen = {0};
    kt_logger logger = {log_to_buffer, &seen, KT_LOG_WARNING};
    kt_error err;
    if (kt_properties_parse(text.at, text.len, "f", &logger, record, &seen, &err) != KT_OK)
        kt_buffer_puts(&seen, err.message);
    assert_string_equal(kt_buffer_text(&seen), expected);
    kt_buffer_free(&seen);
}

static void syntax_is_javas(void **state)
{
    (void)state;
    assert_parses(BYTES(""), "");
    assert_parses(BYTES("\\\n#a\nb"), "3[b][]");
    assert_parses(BYTES("a=1\r\n b : 2 \rc 3\n#x\\\n!y\nd\ne==#"),
                  "1[a][1]2[b][2 ]3[c][3]6[d][]7[e][=#]");
    assert_parses(BYTES("a=1\\\n   #2\\\\\nb=\\"), "1[a][1#2\\]3[b][]");
    assert_parses(BYTES("a\\ \\=b=\\t\\q\\u00E9\\ud83d\\ude00"), "1[a =b][\tqé😀]");
}

static void encodings_are_recognised(void **state)
{
    (void)state;
    assert_parses(BYTES("\xef\xbb\xbfk=é"), "1[k][é]");
    assert_parses(BYTES("k=\xe9\nl=é"), "1[k][é]2[l][é]");
    assert_parses(BYTES("\xff\xfek\0=\0\xe9\0"), "1[k][é]");
    assert_parses(BYTES("\xfe\xff\0k\0=\xd8\x3d\xde\x00"), "1[k][😀]");
    assert_parses(BYTES("k\0=\0v\0"), "1[k][v]");
    assert_parses(BYTES("k\xc2\xa0=\xc2\xa0v"), "1[k][v]");
}

static void bad_lines_are_named(void **state)
{
    (void)state;
    assert_parses(BYTES("\n// k=v\nl=//"),
                  "f:2: line ignored; a comment starts with #, not //\n3[l][//]");
    const char *escapes[] = {"k=C:\\users", "k=\\u00", "k=\\u0000", "k=\\ud83d", "k=\\ude00"};
    for (size_t i = 0; i < KT_COUNT(escapes); i++)
        assert_parses(kt_span_of(escapes[i]), "f:1: \\u must be followed by the four hex digits of "
                                              "a character; write a backslash as \\\\");
    assert_parses(BYTES("PK\3\4\0"),
                  "f is not a properties file: expected text in UTF-8, Latin-1 or UTF-16");
}

static kt_status load_text(kt_config *config, const char *text, kt_error *err)
{
    char path[] = "/tmp/kt-properties-XXXXXX";
    int fd = mkstemp(path);
    assert_true(dprintf(fd, "%s", text) > 0);
    close(fd);
    kt_status rc = kt_config_load(config, path, err);
    unlink(path);
    return rc;
}

static void a_file_loads_whole_or_not_at_all(void **state)
{
    (void)state;
    kt_config *config = kt_config_new();
    kt_error err;
    kt_config_entry entry;
    assert_int_equal(load_text(config, "a=1\nb=2\na=3", &err), KT_OK);
    assert_int_equal(load_text(config, "a=4\nb=\\u", &err), KT_ECONFIG);
    assert_true(kt_config_entry_at(config, 0, &entry));
    assert_string_equal(entry.value, "3");
    assert_true(kt_ends_with(entry.origin, ":3"));
    assert_int_equal(kt_config_load(config, "/", &err), KT_EIO);
    assert_string_equal(err.message, "cannot read /: Is a directory");
    assert_int_equal(kt_config_load(config, "/dev/zero", &err), KT_ETOOLARGE);
    kt_config_free(config);
}

static void a_copy_stands_alone(void **state)
{
    (void)state;
    kt_config *config = kt_config_new();
    int data = 7;
    kt_config_set(config, "a", "1", NULL);
    kt_config_set(config, "b", "2", NULL);
    kt_config_set(config, "b", kt_config_get(config, "b"), NULL);
    kt_config_set_default(config, "b", "3", NULL);
    kt_config_set(config, "a", NULL, NULL);
    assert_int_equal(kt_config_register(config, "kind", "n", &data, sizeof data, NULL), KT_OK);
    assert_int_equal(kt_config_register(config, "kind", "n", &data, sizeof data, NULL), KT_EEXIST);
    assert_int_equal(kt_config_register(config, "kind", "a,b", &data, 1, NULL), KT_EINVAL);
    kt_config *copy = kt_config_copy(config);
    kt_config_free(config);

    assert_string_equal(kt_config_name_at(copy, 0), "b");
    assert_null(kt_config_name_at(copy, 1));
    assert_string_equal(kt_config_get(copy, "b"), "2");
    assert_memory_equal(kt_config_registered(copy, "kind", "n"), &data, sizeof data);
    assert_null(kt_config_registered(copy, "other", "n"));
    kt_config_free(copy);
}

typedef struct {
    char *host;
    int64_t port;
    bool quiet;
    int mode;
} server;

static const char *const modes[] = {"fast", "safe", NULL};
static const kt_prop table[] = {
    {.name = "host", .type = KT_PROP_STRING, .required = true, .offset = offsetof(server, host)},
    {.name = "port",
     .type = KT_PROP_INT,
     .fallback = "80",
     .max = 99,
     .offset = offsetof(server, port)},
    {.name = "quiet", .type = KT_PROP_BOOL, .offset = offsetof(server, quiet)},
    {.name = "mode", .type = KT_PROP_ENUM, .choices = modes, .offset = offsetof(server, mode)},
    {0},
};

static void a_table_drops_comments_except_from_strings(void **state)
{
    (void)state;
    kt_config *config = kt_config_new();
    kt_buffer log = {0};
    kt_config_set_log(config, KT_LOG_WARNING, log_to_buffer, &log);
    load_text(config, "s.host=a # b \ns.quiet=TRUE // c\ns.mode:Safe  # d", NULL);
    server s = {0};
    assert_int_equal(kt_props_parse(table, config, "s.", &s, NULL), KT_OK);
    assert_string_equal(s.host, "a # b");
    assert_true(s.port == 80 && s.quiet && s.mode == 1);
    assert_contains(kt_buffer_text(&log), ":3: s.mode: ignored the comment");
    kt_props_free(table, &s);
    kt_buffer_free(&log);
    kt_config_free(config);
}

static void a_table_says_what_it_expected(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"t.host=h", "s.host: must be set"},
        {"s.host=h\ns.port=100", ":2: s.port: expected a whole number from 0 to 99, not '100'"},
        {"s.host=h\ns.quiet=yes", "s.quiet: expected true or false, not 'yes'"},
        {"s.host=h\ns.mode=x", "s.mode: expected fast or safe, not 'x'"},
        {"s.host=h\ns.prot=1", "s.prot: unknown property; did you mean s.port?"},
    };
    for (size_t i = 0; i < KT_COUNT(cases); i++) {
        kt_config *config = kt_config_new();
        kt_error err = {0};
        server s = {0};
        load_text(config, cases[i][0], NULL);
        if (kt_props_parse(table, config, "s.", &s, &err) == KT_OK)
            kt_props_reject_unknown(table, config, "s.", &err);
        assert_contains(err.message, cases[i][1]);
        kt_props_free(table, &s);
        kt_config_free(config);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(syntax_is_javas),
        cmocka_unit_test(encodings_are_recognised),
        cmocka_unit_test(bad_lines_are_named),
        cmocka_unit_test(a_file_loads_whole_or_not_at_all),
        cmocka_unit_test(a_copy_stands_alone),
        cmocka_unit_test(a_table_drops_comments_except_from_strings),
        cmocka_unit_test(a_table_says_what_it_expected),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
