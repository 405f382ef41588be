/*
 * Man pages and shell completions, from the tables that drive --help. The build runs each command
 * with --generate=man, --generate=bash or --generate=zsh as its only argument.
 */
#pragma once

#include "base/buffer.h"
#include "tools/common/options.h"

/* The page of one command or subcommand, dated by $SOURCE_DATE_EPOCH if that is set. */
void kt_man_page_render(const kt_command *command, kt_buffer *out);

/* Each covers the command's subcommands too. */
void kt_bash_completion_render(const kt_command *command, kt_buffer *out);
void kt_zsh_completion_render(const kt_command *command, kt_buffer *out);
