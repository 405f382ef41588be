/* kt-consume: kafka-console-consumer.sh without a JVM. */
#include <errno.h>
#include <inttypes.h>

#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/signals.h"
#include "tools/consume/range.h"
#include "tools/consume/reading.h"

typedef struct {
    kt_consume_arguments arguments;
    kt_config *config;
    kt_config *formatter_properties;
    kt_formatter formatter;
    kt_selection selection;
    kt_consumer *consumer;
} consume;

static int start(consume *run)
{
    const kt_consume_arguments *arguments = &run->arguments;
    kt_consumer_options options;
    kt_error err;
    if (kt_consume_consumer_setup(arguments, &run->config, &options, &err) != KT_OK ||
        kt_selection_init(&run->selection, arguments, run->config, &err) != KT_OK ||
        kt_consume_formatter_setup(arguments, &run->formatter_properties, &err) != KT_OK)
        return kt_setup_failure(&err);
    if (kt_formatter_init(&run->formatter, &arguments->layout, run->formatter_properties, &err) !=
        KT_OK)
        return kt_usage_error("%s", err.message);
    if (kt_consumer_open(run->config, &options, &run->consumer, &err) != KT_OK ||
        kt_selection_start(&run->selection, run->consumer, &err) != KT_OK)
        return kt_setup_failure(&err);
    /* Up to here there is nothing to save, and a signal may simply end the process. */
    return kt_stop_catch_signals(&err) == KT_OK ? KT_PROCEED : kt_failure(&err);
}

/* Whether the run did all that was asked. A failed stdout is kt_command_finish's to report. */
static int judge(const consume *run, int64_t processed)
{
    int64_t skipped = kt_consumer_skipped(run->consumer);
    if (skipped > 0) {
        kt_say_error("%" PRId64 " offsets were deleted before they could be read", skipped);
        return KT_EXIT_FAILURE;
    }
    if (kt_range_has_end(&run->arguments) && kt_stop_requested() &&
        !kt_consumer_at_stop(run->consumer) && processed != run->arguments.max_messages) {
        kt_say_error("interrupted before the end was reached");
        return KT_EXIT_FAILURE;
    }
    return KT_EXIT_OK;
}

static int read_topics(consume *run)
{
    kt_error err;
    int64_t processed;
    kt_status rc = kt_consume_read(&run->arguments, run->consumer, &run->selection, &run->formatter,
                                   &processed, &err);
    int status = rc == KT_OK ? judge(run, processed) : kt_failure(&err);
    if (kt_consumer_finish(run->consumer, &err) != KT_OK)
        status = kt_failure(&err);
    if (kt_output_errno() != EPIPE)
        kt_say_plain("Processed a total of %" PRId64 " messages", processed);
    if (run->arguments.systest_events)
        kt_output_printf("shutdown_complete\n");
    return status;
}

int main(int argc, char **argv)
{
    kt_keep_freed_memory();
    consume run = {0};
    int status = kt_command_start(&kt_consume_command, argc, argv, &run.arguments);
    if (status == KT_PROCEED)
        status = start(&run);
    if (status == KT_PROCEED)
        status = read_topics(&run);
    kt_consumer_close(run.consumer);
    kt_selection_free(&run.selection);
    kt_config_free(run.formatter_properties);
    kt_config_free(run.config);
    return kt_command_finish(&kt_consume_command, &run.arguments, status);
}
