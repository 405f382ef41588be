#include "tools/common/command.h"

#include "tools/common/help.h"
#include "tools/common/manual.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/*
 * Were stdout closed, the first socket would take its number and receive our output. /dev/null,
 * opened the wrong way round, holds the number and still fails every use.
 */
static void reserve_standard_descriptors(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
    }
}

typedef void renderer(const kt_command *command, kt_buffer *out);

static renderer *find_generator(int argc, char **argv)
{
    static const struct {
        const char *argument;
        renderer *render;
    } generators[] = {
        {"--generate=man", kt_man_page_render},
        {"--generate=bash", kt_bash_completion_render},
        {"--generate=zsh", kt_zsh_completion_render},
    };
    for (size_t i = 0; argc == 2 && i < sizeof generators / sizeof *generators; i++) {
        if (strcmp(argv[1], generators[i].argument) == 0)
            return generators[i].render;
    }
    return NULL;
}

static int show(const kt_command *command, renderer *render)
{
    kt_buffer text = {0};
    render(command, &text);
    int status = text.failed ? KT_EXIT_FAILURE : KT_EXIT_OK;
    if (text.failed)
        kt_say_error("out of memory");
    else
        kt_output_write(text.data, text.len);
    kt_buffer_free(&text);
    return status;
}

int kt_command_start(const kt_command *command, int argc, char **argv, void *values)
{
    reserve_standard_descriptors();
    /* Both then arrive as errors of the write that caused them. */
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);

    renderer *generator = find_generator(argc, argv);
    if (generator) {
        kt_messages_init(command->name, false);
        return show(command, generator);
    }

    kt_standard_options standard;
    kt_error err;
    kt_status rc = kt_options_parse(command, argc, argv, values, &standard, &err);
    kt_messages_init(command->name, standard.verbose);
    if (rc != KT_OK)
        return rc == KT_EINVAL ? kt_usage_error("%s", err.message) : kt_failure(&err);
    if (standard.help)
        return show(command, kt_help_render);
    if (standard.version) {
        kt_output_printf("%s %s\n", command->name, KT_VERSION);
        return KT_EXIT_OK;
    }
    return KT_PROCEED;
}

int kt_command_finish(const kt_command *command, void *values, int status)
{
    kt_progress_clear();
    kt_options_free(command, values);
    if (kt_output_flush() || kt_output_errno() == EPIPE)
        return status;
    kt_say_error("cannot write to standard output: %s", strerror(kt_output_errno()));
    return status == KT_EXIT_OK ? KT_EXIT_FAILURE : status;
}

int kt_usage_error(const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof text, format, args);
    va_end(args);
    kt_say_error("%s", text);
    kt_say_plain("Run '%s --help' for options and examples.", kt_command_name());
    return KT_EXIT_USAGE;
}

int kt_failure(const kt_error *err)
{
    kt_say_error("%s", err->message);
    return KT_EXIT_FAILURE;
}

int kt_setup_failure(const kt_error *err)
{
    if (err->code == KT_EINVAL)
        return kt_usage_error("%s", err->message);
    kt_say_error("%s", err->message);
    return err->code == KT_ECONFIG ? KT_EXIT_USAGE : KT_EXIT_FAILURE;
}
