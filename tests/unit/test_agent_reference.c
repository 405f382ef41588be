/* docs/agent-components.md is made from the components' tables. With --write, this makes it. */
#include "agent/catalog.h"
#include "agent/config/processor_types.h"
#include "agent/config/selector_types.h"
#include "base/file.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>

static const char introduction[] =
    "# kt-agent's components\n\n"
    "Every type of component, with its properties. A `type` is an alias, in any case, or Flume's\n"
    "class name. Properties that start with `kt.` are not Flume's. See also\n"
    "[kt-agent](kt-agent.md), [routing](agent-routing.md) and [sink groups](agent-groups.md).\n\n"
    "<!-- Made from the property tables by: build/tests/bin/test_agent_reference --write -->\n";

/* Help is plain text, except for what it puts between backticks. */
static void put_cell(kt_buffer *page, const char *text)
{
    bool in_code = false;
    for (; *text; text++) {
        in_code ^= *text == '`';
        if (*text == '|' || (!in_code && strchr("*<", *text)))
            kt_buffer_putc(page, '\\');
        kt_buffer_putc(page, *text);
    }
}

static void put_values(kt_buffer *page, const kt_prop *prop)
{
    if (prop->type == KT_PROP_BOOL)
        kt_buffer_puts(page, "`true`, `false`");
    else if (prop->type == KT_PROP_INT && prop->max >= INT32_MAX)
        kt_buffer_printf(page, "%lld or more", (long long)prop->min);
    else if (prop->type == KT_PROP_INT)
        kt_buffer_printf(page, "%lld to %lld", (long long)prop->min, (long long)prop->max);
    for (size_t i = 0; prop->type == KT_PROP_ENUM && prop->choices[i]; i++)
        kt_buffer_printf(page, "%s`%s`", i ? ", " : "", prop->choices[i]);
}

static void put_name(kt_buffer *page, const kt_prop *prop)
{
    kt_buffer_printf(page, "| `%s%s` | ", prop->name,
                     !*prop->name || kt_ends_with(prop->name, ".") ? "*" : "");
}

static void put_property(kt_buffer *page, const kt_prop *prop)
{
    put_name(page, prop);
    if (prop->required)
        kt_buffer_puts(page, "Required");
    else if (prop->fallback && *prop->fallback)
        kt_buffer_printf(page, "`%s`", prop->fallback);
    kt_buffer_puts(page, " | ");
    put_values(page, prop);
    kt_buffer_puts(page, " | ");
    put_cell(page, prop->help);
    if (prop->old_name)
        kt_buffer_printf(page, " Formerly `%s`.", prop->old_name);
    kt_buffer_puts(page, " |\n");
}

static void put_properties(kt_buffer *page, const kt_prop *table)
{
    const char *heading = "\n| Property | Default | Values | Meaning |\n|---|---|---|---|\n";
    for (const kt_prop *prop = table; prop->name; prop++) {
        if (!prop->help)
            fail_msg("property %s has no help", prop->name);
        if (prop->type == KT_PROP_UNUSED)
            continue;
        kt_buffer_puts(page, heading);
        heading = "";
        put_property(page, prop);
    }
    heading = "\n| Accepted without effect | Reason |\n|---|---|\n";
    for (const kt_prop *prop = table; prop->name; prop++) {
        if (prop->type != KT_PROP_UNUSED)
            continue;
        kt_buffer_puts(page, heading);
        heading = "";
        put_name(page, prop);
        put_cell(page, prop->help);
        kt_buffer_puts(page, " |\n");
    }
}

static void put_component(kt_buffer *page, const char *kind, const kt_component_type *type)
{
    const char *class_name = type->java_class ? strrchr(type->java_class, '.') + 1 : NULL;
    if (type->alias || !class_name)
        kt_buffer_printf(page, "\n### %s %s\n", type->alias ? type->alias : "Custom", kind);
    else
        kt_buffer_printf(page, "\n### %.*s\n", (int)strcspn(class_name, "$"), class_name);
    kt_buffer_printf(page, "\n%s\n", type->summary);
    if (class_name)
        kt_buffer_printf(page, "\nClass: `%s`\n", type->java_class);
    put_properties(page, type->props);
}

static kt_buffer make_page(void)
{
    kt_buffer page = {0};
    kt_buffer_printf(&page, "%s\n## Sources\n", introduction);
    for (size_t i = 0; kt_source_types[i]; i++)
        put_component(&page, "source", &kt_source_types[i]->component);
    kt_buffer_puts(&page, "\n## Interceptors\n\nThese properties follow a source's "
                          "`interceptors.NAME.`.\n");
    for (size_t i = 0; kt_interceptor_types[i]; i++)
        put_component(&page, "interceptor", &kt_interceptor_types[i]->component);
    kt_buffer_puts(&page, "\n## Channel selectors\n\nThese properties follow a source's "
                          "`selector.`.\n");
    for (size_t i = 0; kt_channel_selector_types[i]; i++)
        put_component(&page, "selector", kt_channel_selector_types[i]);
    kt_buffer_puts(&page, "\n## Channels\n");
    for (size_t i = 0; kt_channel_types[i]; i++)
        put_component(&page, "channel", &kt_channel_types[i]->component);
    kt_buffer_puts(&page, "\n## Sinks\n");
    for (size_t i = 0; kt_sink_types[i]; i++)
        put_component(&page, "sink", &kt_sink_types[i]->component);
    kt_buffer_puts(&page, "\n## Sink processors\n");
    for (size_t i = 0; kt_processor_types[i]; i++)
        put_component(&page, "processor", kt_processor_types[i]);
    return page;
}

static void the_manual_is_current(void **state)
{
    (void)state;
    kt_buffer page = make_page();
    kt_buffer saved = {0};
    kt_error err;
    assert_int_equal(kt_file_read(AGENT_REFERENCE, 1 << 20, &saved, &err), KT_OK);
    bool current = strcmp(kt_buffer_text(&page), kt_buffer_text(&saved)) == 0;
    kt_buffer_free(&page);
    kt_buffer_free(&saved);
    if (!current)
        fail_msg("%s is out of date; run this program with --write", AGENT_REFERENCE);
}

static bool write_page(void)
{
    FILE *file = fopen(AGENT_REFERENCE, "we");
    if (!file) {
        perror(AGENT_REFERENCE);
        return false;
    }
    kt_buffer page = make_page();
    bool written = fputs(kt_buffer_text(&page), file) >= 0 && !page.failed;
    kt_buffer_free(&page);
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--write") == 0)
        return !write_page();
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_manual_is_current)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
