/*
 * Everything that a command says on stderr. Any thread may call these.
 *
 * A message is given without a final newline and written in one piece. Control characters in it
 * are escaped, so bytes from users and peers may be passed as they are. After a '\n' it goes on
 * indented, so that no input can pass for a message of its own.
 */
#pragma once

#include <kt/config.h>

#include <stdbool.h>

/* kt_command_start calls this. `command` must outlive every message. */
void kt_messages_init(const char *command, bool verbose);

const char *kt_command_name(void);
bool kt_verbose(void);

void kt_say_error(const char *format, ...) KT_PRINTF(1, 2);   /* "kt-x: error: ..." */
void kt_say_warning(const char *format, ...) KT_PRINTF(1, 2); /* "kt-x: warning: ..." */
void kt_say_note(const char *format, ...) KT_PRINTF(1, 2);    /* "kt-x: ..." */
void kt_say_debug(const char *format, ...) KT_PRINTF(1, 2);   /* only with --verbose */
void kt_say_plain(const char *format, ...) KT_PRINTF(1, 2);   /* no prefix: for Kafka's own lines */

/* A line of a component's log. */
void kt_say_at(kt_log_level level, const char *message);

/* Sends the log of whatever is opened with `config` to stderr; debug lines need --verbose. */
void kt_messages_attach(kt_config *config);

/* Whether to colour what is written to `fd`: a terminal, not a dumb one, and no NO_COLOR. */
bool kt_colour_enabled(int fd);

/*
 * The progress line: on a terminal only, from two seconds after the start, five times a second at
 * most. Messages appear above it. kt_progress_due costs a clock reading, and saves working out a
 * line that would not be shown.
 */
bool kt_progress_due(void);
void kt_progress_show(const char *format, ...) KT_PRINTF(1, 2);
void kt_progress_clear(void);
