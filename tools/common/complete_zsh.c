#include "tools/common/manual.h"
#include "tools/common/option_facts.h"

#include <string.h>

/* For use between single quotes, in a specification that _arguments or _describe takes apart. */
static void put_escaped(kt_buffer *out, const char *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '\'')
            kt_buffer_puts(out, "'\\''");
        else
            kt_buffer_printf(out, "%s%c", strchr("[]:\\", text[i]) ? "\\" : "", text[i]);
    }
}

/* Without its full stop. */
static size_t first_sentence_len(const char *text)
{
    size_t len = 0;
    while (text[len] && text[len] != '\n' && !(text[len] == '.' && strchr(" \n", text[len + 1])))
        len++;
    return len;
}

/* An option that cannot be repeated is not offered again, in any spelling. */
static void put_repetition(kt_buffer *out, const kt_option *option)
{
    if (kt_option_repeats(option)) {
        kt_buffer_putc(out, '*');
        return;
    }
    const char *spelling;
    for (size_t i = 0; (spelling = kt_option_spelling(option, i)); i++)
        kt_buffer_printf(out, "%s%s%s", i ? " " : "(", kt_option_dashes(spelling), spelling);
    kt_buffer_putc(out, ')');
}

static void put_value(kt_buffer *out, const kt_option *option)
{
    static const char *const actions[] = {
        [KT_OFFER_NOTHING] = " ",
        [KT_OFFER_CHOICES] = "(",
        [KT_OFFER_FILES] = "_files",
        [KT_OFFER_FOLDERS] = "_files -/",
    };
    const char *name = kt_option_value_name(option);
    kt_buffer_puts(out, option->bare ? "::" : ":");
    put_escaped(out, name, strlen(name));
    kt_offer offer = kt_option_offer(option);
    /* A blank action shows the value's name, which would keep the next flag from being inserted. */
    bool silent = option->bare && offer == KT_OFFER_NOTHING;
    kt_buffer_printf(out, ":%s", silent ? "()" : actions[offer]);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        kt_buffer_printf(out, "%s%c", option->choices[i], option->choices[i + 1] ? ' ' : ')');
}

static void put_spelling(kt_buffer *out, const kt_option *option, const char *spelling)
{
    bool has_value = option->type != KT_OPTION_FLAG;
    const char *help = option->help ? option->help : "";
    kt_buffer_puts(out, " \\\n    '");
    put_repetition(out, option);
    kt_buffer_printf(out, "%s%s%s[", kt_option_dashes(spelling), spelling,
                     has_value && spelling[1] ? "=" : "");
    put_escaped(out, help, first_sentence_len(help));
    kt_buffer_putc(out, ']');
    if (has_value)
        put_value(out, option);
    kt_buffer_putc(out, '\'');
}

static void put_arguments(kt_buffer *out, const kt_command *command)
{
    const kt_option *option;
    const char *spelling;
    kt_buffer_puts(out, "  _arguments -S");
    for (size_t i = 0; (option = kt_command_shown_option(command, i)); i++) {
        for (size_t j = 0; (spelling = kt_option_spelling(option, j)); j++)
            put_spelling(out, option, spelling);
    }
    if (kt_command_takes_files(command))
        kt_buffer_puts(out, " \\\n    '*:FILE:_files'");
    else if (command->subcommands) /* Passes over a first word, as in "kt-agent agent". */
        kt_buffer_puts(out, " \\\n    '1:: :()'");
    kt_buffer_putc(out, '\n');
}

static void put_subcommands(kt_buffer *out, const kt_command *const *subcommands)
{
    kt_buffer_puts(out, "if (( CURRENT == 2 )) && [[ $PREFIX != -* ]]; then\n"
                        "  local -a subcommands=(\n");
    for (const kt_command *const *sub = subcommands; *sub; sub++) {
        kt_buffer_printf(out, "    '%s:", kt_subcommand_word(*sub));
        put_escaped(out, (*sub)->purpose, strlen((*sub)->purpose));
        kt_buffer_puts(out, "'\n");
    }
    kt_buffer_puts(out, "  )\n  _describe -t commands command subcommands\n");
    for (const kt_command *const *sub = subcommands; *sub; sub++) {
        kt_buffer_printf(out, "elif [[ $words[2] == %s ]]; then\n", kt_subcommand_word(*sub));
        kt_buffer_puts(out, "  shift words\n  (( CURRENT-- ))\n");
        put_arguments(out, *sub);
    }
    kt_buffer_puts(out, "else\n");
}

void kt_zsh_completion_render(const kt_command *command, kt_buffer *out)
{
    kt_buffer_printf(out, "#compdef %s\n# Generated from the command's option tables.\n\n",
                     command->name);
    if (command->subcommands)
        put_subcommands(out, command->subcommands);
    put_arguments(out, command);
    if (command->subcommands)
        kt_buffer_puts(out, "fi\n");
}
