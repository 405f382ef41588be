/* What --help, the man pages and the completions all need to know about a command's tables. */
#pragma once

#include "base/buffer.h"
#include "tools/common/options.h"

/* What a shell can offer as an option's value. */
typedef enum {
    KT_OFFER_NOTHING,
    KT_OFFER_CHOICES,
    KT_OFFER_FILES,
    KT_OFFER_FOLDERS,
} kt_offer;

/* The command's groups, then the standard options as "General", then NULL. */
const kt_option_group *kt_command_group(const kt_command *command, size_t index);

/* The options that --help lists, in its order, then NULL. */
const kt_option *kt_command_shown_option(const kt_command *command, size_t index);

/* The word that selects a subcommand: "produce" for "kt-perf produce". */
const char *kt_subcommand_word(const kt_command *subcommand);

bool kt_command_takes_files(const kt_command *command);

bool kt_option_is_shown(const kt_option *option);
bool kt_option_repeats(const kt_option *option);

/* The option's name, then its aliases, then NULL. */
const char *kt_option_spelling(const kt_option *option, size_t index);

/* "-" before a single letter, else "--". */
const char *kt_option_dashes(const char *spelling);

/* For "%s%s" in a message. */
#define KT_FLAG_ARGS(spelling) kt_option_dashes(spelling), (spelling)

const char *kt_option_value_name(const kt_option *option);
kt_offer kt_option_offer(const kt_option *option);

/* Appends the option's help, and then what the table knows about its value. */
void kt_option_describe(const kt_option *option, kt_buffer *text);
