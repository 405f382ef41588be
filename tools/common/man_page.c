#include "tools/common/command.h"
#include "tools/common/manual.h"
#include "tools/common/option_facts.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    SOURCE_WIDTH = 78
};

static const kt_exit_status common_statuses[] = {
    {KT_EXIT_OK, "Everything asked for was done."},
    {KT_EXIT_FAILURE, "Something failed; standard error says what."},
    {KT_EXIT_USAGE, "An option or a setting is wrong, and nothing was changed."},
    {0},
};

/* roff would obey these characters, or print look-alikes that cannot be pasted into a shell. */
static const char *escape_of(char c)
{
    static const char special[] = "\\-'\"`^~";
    static const char *const escapes[] = {"\\e",   "\\-",   "\\(aq", "\\(dq",
                                          "\\(ga", "\\(ha", "\\(ti"};
    const char *found = strchr(special, c);
    return found ? escapes[found - special] : NULL;
}

static void put_span(kt_buffer *out, const char *text, size_t len)
{
    for (size_t i = 0; i < len; i++) {
        if (text[i] == '.' && out->len > 0 && out->data[out->len - 1] == '\n')
            kt_buffer_puts(out, "\\&");
        const char *escape = escape_of(text[i]);
        if (escape)
            kt_buffer_puts(out, escape);
        else
            kt_buffer_putc(out, text[i]);
    }
}

static void put(kt_buffer *out, const char *before, const char *text, const char *after)
{
    kt_buffer_puts(out, before);
    put_span(out, text, strlen(text));
    kt_buffer_puts(out, after);
}

/* Sets a leading --flag in bold. */
static void put_word(kt_buffer *out, const char *word, size_t len)
{
    size_t flag_len = 0;
    if (word[0] == '-' && word[1] == '-' && isalpha((unsigned char)word[2])) {
        while (isalnum((unsigned char)word[flag_len]) || word[flag_len] == '-')
            flag_len++;
        kt_buffer_puts(out, "\\fB");
        put_span(out, word, flag_len);
        kt_buffer_puts(out, "\\fR");
    }
    put_span(out, word + flag_len, len - flag_len);
}

/* Running text, in which '\n' starts a paragraph with `paragraph_macro`. */
static void put_prose(kt_buffer *out, const char *text, const char *paragraph_macro)
{
    kt_buffer word = {0};
    size_t column = 0;
    while (*(text += strspn(text, " "))) {
        size_t len = strcspn(text, " \n");
        if (len == 0) {
            kt_buffer_printf(out, "\n%s\n", paragraph_macro);
            text += strspn(text, "\n");
            column = 0;
            continue;
        }
        kt_buffer_clear(&word);
        put_word(&word, text, len);
        if (column > 0) {
            column = column + 1 + word.len > SOURCE_WIDTH ? 0 : column + 1;
            kt_buffer_putc(out, column ? ' ' : '\n');
        }
        put_word(out, text, len);
        column += word.len;
        text += len;
    }
    kt_buffer_putc(out, '\n');
    kt_buffer_free(&word);
}

/* The page of "kt-perf produce" is kt-perf-produce. */
static void put_page_name(kt_buffer *out, const char *name, bool capitals)
{
    for (; *name; name++) {
        if (*name == ' ' || *name == '-')
            kt_buffer_puts(out, "\\-");
        else
            kt_buffer_putc(out, (char)(capitals ? toupper((unsigned char)*name) : *name));
    }
}

static void put_heading(kt_buffer *out, const kt_command *command)
{
    const char *epoch = getenv("SOURCE_DATE_EPOCH");
    time_t when = epoch && *epoch ? (time_t)strtoll(epoch, NULL, 10) : time(NULL);
    struct tm day;
    char date[32];
    if (!gmtime_r(&when, &day) || !strftime(date, sizeof date, "%Y-%m-%d", &day))
        date[0] = '\0';

    kt_buffer_puts(out, ".TH ");
    put_page_name(out, command->name, true);
    kt_buffer_printf(out, " 1 \"%s\" \"kt %s\" \"kt Manual\"\n", date, KT_VERSION);
    /* Flags and property names must not be hyphenated. groff's macros reset both from HY and AD. */
    kt_buffer_puts(out, ".nr HY 0\n.ds AD l\n.nh\n.ad l\n.SH NAME\n");
    put_page_name(out, command->name, false);
    put(out, " \\- ", command->purpose, "\n");
}

static void put_synopsis(kt_buffer *out, const kt_command *command)
{
    put(out, ".B ", command->name, "\n");
    put_prose(out, command->usage, ".br");
}

static void put_option(kt_buffer *out, const kt_option *option)
{
    kt_buffer_puts(out, ".TP\n");
    const char *spelling;
    for (size_t i = 0; (spelling = kt_option_spelling(option, i)); i++) {
        put(out, i ? ", \\fB" : "\\fB", kt_option_dashes(spelling), "");
        put(out, "", spelling, "\\fR");
    }
    if (option->type != KT_OPTION_FLAG)
        put(out, option->bare ? " [\\fI" : " \\fI", kt_option_value_name(option),
            option->bare ? "\\fR]" : "\\fR");
    kt_buffer_putc(out, '\n');

    kt_buffer text = {0};
    kt_option_describe(option, &text);
    put_prose(out, kt_buffer_text(&text), ".IP");
    out->failed |= text.failed;
    kt_buffer_free(&text);
}

static void put_options(kt_buffer *out, const kt_command *command)
{
    kt_buffer_puts(out, ".SH OPTIONS\n");
    const kt_option_group *group;
    for (size_t i = 0; (group = kt_command_group(command, i)); i++) {
        if (group->title)
            put(out, ".SS \"", group->title, "\"\n");
        for (const kt_option *option = group->options; option->name; option++) {
            if (kt_option_is_shown(option))
                put_option(out, option);
        }
    }
}

static void put_statuses(kt_buffer *out, const kt_exit_status *list)
{
    for (; list && list->meaning; list++) {
        kt_buffer_printf(out, ".TP\n.B %d\n", list->status);
        put_prose(out, list->meaning, ".IP");
    }
}

static void put_examples(kt_buffer *out, const kt_example *examples)
{
    kt_buffer_puts(out, ".SH EXAMPLES\n");
    for (const kt_example *example = examples; example->comment; example++) {
        if (example != examples)
            kt_buffer_puts(out, ".PP\n");
        put_prose(out, example->comment, ".PP");
        put(out, ".RS 4\n.EX\n", example->command, "\n.EE\n.RE\n");
    }
}

static void put_subcommands(kt_buffer *out, const kt_command *const *subcommands)
{
    kt_buffer_puts(out, ".SH COMMANDS\n");
    for (; *subcommands; subcommands++) {
        put(out, ".TP\n.B ", kt_subcommand_word(*subcommands), "\n");
        put(out, "To ", (*subcommands)->purpose, "; see\n.BR ");
        put_page_name(out, (*subcommands)->name, false);
        kt_buffer_puts(out, " (1).\n");
    }
}

void kt_man_page_render(const kt_command *command, kt_buffer *out)
{
    put_heading(out, command);
    kt_buffer_puts(out, ".SH SYNOPSIS\n");
    put_synopsis(out, command);
    for (const kt_command *const *sub = command->subcommands; sub && *sub; sub++) {
        kt_buffer_puts(out, ".br\n");
        put_synopsis(out, *sub);
    }
    kt_buffer_puts(out, ".SH DESCRIPTION\n");
    put_prose(out, command->summary, ".PP");
    if (command->subcommands)
        put_subcommands(out, command->subcommands);
    put_options(out, command);
    kt_buffer_puts(out, ".SH \"EXIT STATUS\"\n");
    put_statuses(out, common_statuses);
    put_statuses(out, command->more_statuses);
    put_examples(out, command->examples);

    size_t program_len = strcspn(command->name, " ");
    if (command->name[program_len]) {
        kt_buffer_puts(out, ".SH \"SEE ALSO\"\n.BR ");
        put_span(out, command->name, program_len);
        kt_buffer_puts(out, " (1)\n");
    }
}
