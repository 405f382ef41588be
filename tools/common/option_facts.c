#include "tools/common/option_facts.h"

#include "base/text.h"

#include <string.h>

const kt_option_group *kt_command_group(const kt_command *command, size_t index)
{
    static const kt_option_group general = {"General", kt_standard_option_table, 0};
    size_t count = 0;
    while (command->groups[count].options)
        count++;
    if (index < count)
        return &command->groups[index];
    return index == count ? &general : NULL;
}

const kt_option *kt_command_shown_option(const kt_command *command, size_t index)
{
    const kt_option_group *group;
    for (size_t i = 0; (group = kt_command_group(command, i)); i++) {
        for (const kt_option *option = group->options; option->name; option++) {
            if (kt_option_is_shown(option) && index-- == 0)
                return option;
        }
    }
    return NULL;
}

const char *kt_subcommand_word(const kt_command *subcommand)
{
    return strrchr(subcommand->name, ' ') + 1;
}

bool kt_command_takes_files(const kt_command *command)
{
    return command->takes_operands && !command->subcommands;
}

bool kt_option_is_shown(const kt_option *option)
{
    return !option->hidden && !option->refusal;
}

bool kt_option_repeats(const kt_option *option)
{
    return option->type == KT_OPTION_LIST || option->type == KT_OPTION_PAIRS;
}

const char *kt_option_spelling(const kt_option *option, size_t index)
{
    if (index == 0)
        return option->name;
    return index <= KT_OPTION_MAX_ALIASES ? option->aliases[index - 1] : NULL;
}

const char *kt_option_dashes(const char *spelling)
{
    return spelling[1] ? "--" : "-";
}

kt_offer kt_option_offer(const kt_option *option)
{
    const char *value = kt_option_value_name(option);
    if (option->choices)
        return KT_OFFER_CHOICES;
    if (kt_starts_with(value, "FILE") || strcmp(value, "PATH") == 0)
        return KT_OFFER_FILES;
    return strcmp(value, "DIR") == 0 ? KT_OFFER_FOLDERS : KT_OFFER_NOTHING;
}

const char *kt_option_value_name(const kt_option *option)
{
    if (option->value_name)
        return option->value_name;
    if (option->type == KT_OPTION_PAIRS)
        return "NAME=VALUE";
    return option->type == KT_OPTION_INT ? "N" : "VALUE";
}

void kt_option_describe(const kt_option *option, kt_buffer *text)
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
    if (kt_option_repeats(option))
        kt_buffer_puts(text, " Repeatable.");
}
