#include "tools/common/help.h"

#include <string.h>

enum {
    WIDTH = 80,
    HELP_COLUMN = 30,
};

/* Writes `text` from column `indent`, where the line already stands, and ends the line. */
static void wrap(kt_buffer *out, const char *text, size_t indent)
{
    size_t column = indent;
    while (*(text += strspn(text, " "))) {
        size_t len = strcspn(text, " \n");
        if (len == 0 || (column > indent && column + 1 + len > WIDTH)) {
            kt_buffer_printf(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        if (column > indent) {
            kt_buffer_putc(out, ' ');
            column++;
        }
        kt_buffer_append(out, text, len);
        column += len;
        text += len ? len : 1;
    }
    kt_buffer_putc(out, '\n');
}

static const char *value_name(const kt_option *option)
{
    if (option->value_name)
        return option->value_name;
    if (option->type == KT_OPTION_PAIRS)
        return "NAME=VALUE";
    return option->type == KT_OPTION_INT ? "N" : "VALUE";
}

/* The option's help, and then what the table knows about it. */
static void describe(kt_buffer *text, const kt_option *option)
{
    kt_buffer_puts(text, option->help ? option->help : "");
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        kt_buffer_printf(text, "%s %s%s", i ? "" : " One of", option->choices[i],
                         option->choices[i + 1] ? "," : ".");
    if (option->property)
        kt_buffer_printf(text, " Sets %s.", option->property);
    if (option->fallback)
        kt_buffer_printf(text, " Default: %s.", option->fallback);
    if (option->bare)
        kt_buffer_printf(text, " Without a value: %s.", option->bare);
    if (option->required)
        kt_buffer_puts(text, " Required.");
    if (option->type == KT_OPTION_LIST || option->type == KT_OPTION_PAIRS)
        kt_buffer_puts(text, " Repeatable.");
    for (size_t i = 0; i < KT_OPTION_MAX_ALIASES && option->aliases[i]; i++) {
        const char *alias = option->aliases[i];
        bool last = i + 1 == KT_OPTION_MAX_ALIASES || !option->aliases[i + 1];
        kt_buffer_printf(text, "%s %s%s%s", i ? "" : " Also", alias[1] ? "--" : "-", alias,
                         last ? "." : ",");
    }
}

static void render_option(kt_buffer *out, const kt_option *option)
{
    size_t start = out->len;
    kt_buffer_printf(out, "  --%s", option->name);
    if (option->type != KT_OPTION_FLAG)
        kt_buffer_printf(out, option->bare ? " [%s]" : " %s", value_name(option));
    size_t column = out->len - start;
    if (column + 2 > HELP_COLUMN) {
        kt_buffer_putc(out, '\n');
        column = 0;
    }
    kt_buffer_printf(out, "%*s", (int)(HELP_COLUMN - column), "");

    kt_buffer text = {0};
    describe(&text, option);
    wrap(out, kt_buffer_text(&text), HELP_COLUMN);
    out->failed |= text.failed;
    kt_buffer_free(&text);
}

static void render_group(kt_buffer *out, const char *title, const kt_option *table)
{
    if (title)
        kt_buffer_printf(out, "\n%s:\n", title);
    for (const kt_option *option = table; option->name; option++) {
        if (!option->hidden && !option->refusal)
            render_option(out, option);
    }
}

void kt_help_render(const kt_command *command, kt_buffer *out)
{
    kt_buffer_printf(out, "Usage: %s %s\n\n", command->name, command->usage);
    wrap(out, command->summary, 0);
    for (const kt_option_group *group = command->groups; group->options; group++)
        render_group(out, group->title, group->options);
    render_group(out, "General", kt_standard_option_table);

    kt_buffer_puts(out, "\nExamples:");
    for (const kt_example *example = command->examples; example->comment; example++)
        kt_buffer_printf(out, "\n  # %s\n  %s\n", example->comment, example->command);
}
