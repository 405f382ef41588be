#include "tools/common/help.h"

#include "tools/common/option_facts.h"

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

static void name_aliases(kt_buffer *text, const kt_option *option)
{
    const char *alias;
    for (size_t i = 1; (alias = kt_option_spelling(option, i)); i++)
        kt_buffer_printf(text, "%s %s%s%s", i == 1 ? " Also" : "", kt_option_dashes(alias), alias,
                         kt_option_spelling(option, i + 1) ? "," : ".");
}

static void render_option(kt_buffer *out, const kt_option *option)
{
    size_t start = out->len;
    kt_buffer_printf(out, "  --%s", option->name);
    if (option->type != KT_OPTION_FLAG)
        kt_buffer_printf(out, option->bare ? " [%s]" : " %s", kt_option_value_name(option));
    size_t column = out->len - start;
    if (column + 2 > HELP_COLUMN) {
        kt_buffer_putc(out, '\n');
        column = 0;
    }
    kt_buffer_printf(out, "%*s", (int)(HELP_COLUMN - column), "");

    kt_buffer text = {0};
    kt_option_describe(option, &text);
    name_aliases(&text, option);
    wrap(out, kt_buffer_text(&text), HELP_COLUMN);
    out->failed |= text.failed;
    kt_buffer_free(&text);
}

static void render_group(kt_buffer *out, const char *title, const kt_option *table)
{
    if (title)
        kt_buffer_printf(out, "\n%s:\n", title);
    for (const kt_option *option = table; option->name; option++) {
        if (kt_option_is_shown(option))
            render_option(out, option);
    }
}

void kt_help_render(const kt_command *command, kt_buffer *out)
{
    kt_buffer_printf(out, "Usage: %s %s\n\n", command->name, command->usage);
    wrap(out, command->summary, 0);
    const kt_option_group *group;
    for (size_t i = 0; (group = kt_command_group(command, i)); i++)
        render_group(out, group->title, group->options);

    kt_buffer_puts(out, "\nExamples:");
    for (const kt_example *example = command->examples; example->comment; example++)
        kt_buffer_printf(out, "\n  # %s\n  %s\n", example->comment, example->command);
}
