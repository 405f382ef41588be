/*
 * How every command begins and ends:
 *
 *     int main(int argc, char **argv)
 *     {
 *         my_options options = {0};
 *         int status = kt_command_start(&command, argc, argv, &options);
 *         if (status == KT_PROCEED)
 *             status = run(&options);
 *         return kt_command_finish(&command, &options, status);
 *     }
 */
#pragma once

#include "tools/common/options.h"

enum {
    KT_PROCEED = -1,
    KT_EXIT_OK = 0,      /* everything asked for was done */
    KT_EXIT_FAILURE = 1, /* something was not */
    KT_EXIT_USAGE = 2,   /* a flag or property is wrong, and nothing was tried */
};

/*
 * Names the command in messages, ignores SIGPIPE, parses the arguments into the zeroed `values`,
 * and answers --help, --version, --generate (manual.h) and usage errors. KT_PROCEED, or the status
 * to exit with.
 */
int kt_command_start(const kt_command *command, int argc, char **argv, void *values);

/* Flushes stdout and frees `values`. Returns `status`, or a failure if output was lost. */
int kt_command_finish(const kt_command *command, void *values, int status);

/* Reports a wrong command line and points to --help. Returns KT_EXIT_USAGE. */
int kt_usage_error(const char *format, ...) KT_PRINTF(1, 2);

/* Reports `err`. Returns KT_EXIT_FAILURE. */
int kt_failure(const kt_error *err);

/* Reports why a command could not begin: KT_EXIT_USAGE for a wrong flag or property, else failure.
 */
int kt_setup_failure(const kt_error *err);
