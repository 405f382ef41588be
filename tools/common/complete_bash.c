/* The script needs only bash itself, so it also works where bash-completion is not installed. */
#include "tools/common/manual.h"
#include "tools/common/option_facts.h"

/* Sets `flag` to the option before the cursor, without dashes. bash makes a word of an '='. */
static const char preamble[] =
    "    local word=$2 flag=${COMP_WORDS[COMP_CWORD - 1]} offer='' words='' before\n"
    "    local flags='' subcommands='' operands='' joined=''\n"
    "    if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then\n"
    "        joined=yes\n"
    "    elif [[ $flag == = ]]; then\n"
    "        joined=yes flag=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    [[ $flag == -* ]] || flag=''\n"
    "    flag=${flag#-}\n"
    "    flag=${flag#-}\n\n";

static const char conclusion[] =
    "\n"
    "    for before in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
    "        [[ $before == -- ]] && offer=${operands:-nothing}\n"
    "    done\n"
    "    if [[ -z $offer && -z $joined ]]; then\n"
    "        if [[ $word != -* && -n $operands ]]; then\n"
    "            offer=$operands\n"
    "        elif [[ $word != -* && -n $subcommands && $COMP_CWORD == 1 ]]; then\n"
    "            offer=words words=$subcommands\n"
    "        else\n"
    "            offer=words words=$flags\n"
    "        fi\n"
    "    fi\n\n"
    "    COMPREPLY=()\n"
    "    case $offer in\n"
    "    words) mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\") ;;\n"
    "    files) compopt -o default ;;\n"
    "    folders) compopt -o dirnames ;;\n"
    "    esac\n"
    "    return 0\n";

static void put_value_case(kt_buffer *out, const kt_option *option)
{
    static const char *const offers[] = {
        [KT_OFFER_NOTHING] = "nothing",
        [KT_OFFER_CHOICES] = "words",
        [KT_OFFER_FILES] = "files",
        [KT_OFFER_FOLDERS] = "folders",
    };
    const char *spelling;
    for (size_t i = 0; (spelling = kt_option_spelling(option, i)); i++)
        kt_buffer_printf(out, "%s%s", i ? " | " : "        ", spelling);
    kt_buffer_printf(out, ") %soffer=%s", option->bare ? "[[ $word == -* ]] || " : "",
                     offers[kt_option_offer(option)]);
    for (size_t i = 0; option->choices && option->choices[i]; i++)
        kt_buffer_printf(out, "%s%s%s", i ? " " : " words='", option->choices[i],
                         option->choices[i + 1] ? "" : "'");
    kt_buffer_puts(out, " ;;\n");
}

static void put_command_case(kt_buffer *out, const char *pattern, const kt_command *command)
{
    const kt_option *option;
    const char *spelling;
    kt_buffer_printf(out, "    %s)\n        flags='", pattern);
    for (size_t i = 0; (option = kt_command_shown_option(command, i)); i++) {
        kt_buffer_puts(out, "\n           ");
        for (size_t j = 0; (spelling = kt_option_spelling(option, j)); j++)
            kt_buffer_printf(out, " %s%s", kt_option_dashes(spelling), spelling);
    }
    kt_buffer_puts(out, "'\n");
    for (const kt_command *const *sub = command->subcommands; sub && *sub; sub++)
        kt_buffer_printf(out, "        subcommands+=' %s'\n", kt_subcommand_word(*sub));
    if (kt_command_takes_files(command))
        kt_buffer_puts(out, "        operands=files\n");

    kt_buffer_puts(out, "        case $flag in\n");
    for (size_t i = 0; (option = kt_command_shown_option(command, i)); i++) {
        if (option->type != KT_OPTION_FLAG)
            put_value_case(out, option);
    }
    kt_buffer_puts(out, "        esac\n        ;;\n");
}

void kt_bash_completion_render(const kt_command *command, kt_buffer *out)
{
    kt_buffer_printf(out, "# bash completion for %s, generated from its option tables.\n\n",
                     command->name);
    /* A dash in a function's name is an error in POSIX mode. */
    kt_buffer function = {0};
    for (const char *at = command->name; *at; at++)
        kt_buffer_putc(&function, (char)(*at == '-' ? '_' : *at));

    kt_buffer_printf(out, "_%s() {\n%s", kt_buffer_text(&function), preamble);
    kt_buffer_puts(out, "    local subcommand=''\n"
                        "    ((COMP_CWORD > 1)) && subcommand=${COMP_WORDS[1]}\n"
                        "    case $subcommand in\n");
    for (const kt_command *const *sub = command->subcommands; sub && *sub; sub++)
        put_command_case(out, kt_subcommand_word(*sub), *sub);
    put_command_case(out, "*", command);
    kt_buffer_printf(out, "    esac\n%s}\n\ncomplete -F _%s %s\n", conclusion,
                     kt_buffer_text(&function), command->name);
    out->failed |= function.failed;
    kt_buffer_free(&function);
}
