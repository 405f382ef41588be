/*
 * Checked stdout, for one thread. The first failure is remembered and later output dropped, so
 * write freely: kt_command_finish reports it, unless it is only that the reader has gone.
 */
#pragma once

#include <kt/common.h>

#include <stdbool.h>

void kt_output_write(const void *data, size_t len);
void kt_output_printf(const char *format, ...) KT_PRINTF(1, 2);

/* Text from users or peers, for a table: control characters are escaped. */
void kt_output_escaped(const char *text);

/* False once any output has been lost. */
bool kt_output_flush(void);

/* The errno of the first failure, or 0. EPIPE means that the reader has gone. */
int kt_output_errno(void);

/* For a command that writes to descriptor 1 by itself: records a failure as if it were ours. */
void kt_output_set_errno(int errnum);
