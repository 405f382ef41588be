/* The text of --help, from a command's tables. */
#pragma once

#include "base/buffer.h"
#include "tools/common/options.h"

/* Appends usage, summary, options and examples, wrapped to 80 columns. */
void kt_help_render(const kt_command *command, kt_buffer *out);
