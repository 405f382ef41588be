/*
 * kt-produce: lines in, records out.
 *
 *     input -> decoder -> line reader -> parser -> producer      main thread (feed.c, sender.c)
 *     report -> the line's fate -> window -> tally, --failed     the producer's report thread
 *     progress, stalls, closing the producer on a stop           watchdog thread
 */
#include "base/error.h"
#include "base/file.h"
#include "cluster/client.h"
#include "producer/producer.h"
#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"
#include "tools/produce/feed.h"
#include "tools/produce/input.h"
#include "tools/produce/summary.h"
#include "tools/produce/text_parser.h"
#include "tools/produce/watchdog.h"

#include <inttypes.h>
#include <signal.h>

typedef struct {
    const kt_produce_options *options;
    kt_config *reader_config;
    kt_config *producer_config;
    kt_failed_file *failed;
    kt_line_sender sender;
} session;

/* Before anything is sent, so that a mistyped last file does not leave a job half done. */
static kt_status check_inputs(const kt_produce_options *options, kt_error *err)
{
    struct stat failed;
    bool failed_exists =
        options->failed && stat(options->failed, &failed) == 0 && !S_ISCHR(failed.st_mode);
    for (size_t i = 0; i < options->inputs.count; i++) {
        struct stat input;
        kt_status rc = kt_input_check(options->inputs.items[i], &input, err);
        if (rc != KT_OK)
            return rc;
        if (failed_exists && kt_is_same_inode(&failed, &input))
            return kt_fail(err, KT_EINVAL, "--failed %s is also an input; name another file",
                           options->failed);
    }
    return KT_OK;
}

static kt_status await_topic(session *run, kt_error *err)
{
    const kt_produce_options *options = run->options;
    kt_producer *producer = run->sender.producer;
    int64_t timeout_ms = KT_REACH_TIMEOUT_MS;
    kt_status rc;
    /* Whoever sets max.block.ms wants to wait for a cluster that is still starting. */
    if (kt_config_get(run->producer_config, "max.block.ms"))
        timeout_ms = kt_producer_resolved_settings(producer)->producer.max_block_ms;
    else if ((rc = kt_producer_connect(producer, err)) != KT_OK)
        return rc;
    int32_t count = 0;
    rc = kt_producer_await_topic(producer, options->topic, timeout_ms, &count, err);
    run->sender.partition_count = count;
    if (rc == KT_OK && options->partition >= count)
        return kt_fail(err, KT_ENOTFOUND,
                       "topic '%s' has no partition %" PRId64 "; its last is %" PRId32,
                       options->topic, options->partition, count - 1);
    return rc;
}

static kt_status open_dump_parser(session *run, const kt_settings *settings, kt_error *err)
{
    kt_replay_rules rules = run->options->replay;
    rules.can_write_time_zero = settings->producer.engine == KT_ENGINE_DIRECT;
    return kt_dump_parser_open(rules, &run->sender.parser, err);
}

static kt_status open_text_parser(session *run, kt_error *err)
{
    kt_status rc = kt_produce_options_reader_config(run->options, &run->reader_config, err);
    return rc == KT_OK ? kt_text_parser_open(run->reader_config, &run->sender.parser, err) : rc;
}

static kt_status open_session(session *run, kt_error *err)
{
    const kt_produce_options *options = run->options;
    kt_line_sender *sender = &run->sender;
    kt_status rc;
    if ((!options->json && (rc = open_text_parser(run, err)) != KT_OK) ||
        (rc = kt_produce_options_producer_config(options, &run->producer_config, err)) != KT_OK ||
        (rc = check_inputs(options, err)) != KT_OK)
        return rc;
    if (options->failed && (rc = kt_failed_file_open(options->failed, kt_produce_delimiter(options),
                                                     options->raw, &run->failed, err)) != KT_OK)
        return rc;
    if ((rc = kt_producer_open(run->producer_config, &sender->producer, err)) != KT_OK ||
        (rc = await_topic(run, err)) != KT_OK)
        return rc;

    const kt_settings *settings = kt_producer_resolved_settings(sender->producer);
    if (options->json && (rc = open_dump_parser(run, settings, err)) != KT_OK)
        return rc;
    sender->options = options;
    sender->keeps_text = run->failed || settings->producer.engine != KT_ENGINE_DIRECT;
    sender->max_line_len = (size_t)settings->producer.max_request_size;
    if (options->json)
        sender->max_line_len = kt_dump_max_line_len(sender->max_line_len);
    sender->window = kt_window_new((size_t)settings->producer.buffer_memory, run->failed);
    return sender->window ? kt_stop_catch_signals(err) : kt_fail_nomem(err);
}

static void close_session(session *run)
{
    kt_producer_free(run->sender.producer);
    kt_window_free(run->sender.window);
    if (run->sender.parser)
        run->sender.parser->free(run->sender.parser);
    (void)kt_failed_file_close(run->failed, NULL);
    kt_config_free(run->producer_config);
    kt_config_free(run->reader_config);
}

/* Once the producer is closed. `intact` is false if an input could not be read. */
static int conclude(session *run, kt_line_place unread, bool intact, bool typed)
{
    kt_run_summary summary = {
        .tally = kt_window_tally(run->sender.window),
        .unread = unread,
        .saved_in = run->options->failed,
        .unconfirmed = kt_producer_resolved_settings(run->sender.producer)->producer.acks == 0,
    };
    kt_error err;
    if (kt_failed_file_close(run->failed, &err) != KT_OK) {
        kt_failure(&err);
        summary.saved_in = NULL;
        intact = false;
    }
    run->failed = NULL;

    int64_t restamped = atomic_load(&run->sender.restamped);
    if (restamped > 0)
        kt_say_warning("%" PRId64 " records did not keep their timestamps", restamped);

    /* At a prompt, Ctrl-C is just the usual way to leave. */
    bool input_ended = !unread.input || (typed && kt_stop_signal() == SIGINT);
    if (intact && input_ended && kt_run_summary_undelivered(&summary) == 0)
        return KT_EXIT_OK;
    if (kt_stop_signal())
        kt_say_error("%s", kt_stop_signal() == SIGINT ? "interrupted" : "terminated");
    kt_run_summary_say(&summary);
    return KT_EXIT_FAILURE;
}

static int send_inputs(session *run)
{
    const kt_strings *inputs = &run->options->inputs;
    bool typed = inputs->count == 1 && kt_input_is_terminal(inputs->items[0]);
    kt_line_sender *sender = &run->sender;
    kt_watchdog watchdog = {.producer = sender->producer,
                            .window = sender->window,
                            .topic = run->options->topic,
                            .shows_progress = !typed};
    kt_error err;
    if (kt_watchdog_start(&watchdog, &err) != KT_OK)
        return kt_failure(&err);

    kt_line_place unread;
    bool intact = kt_feed(sender, &unread, &err) == KT_OK;
    if (typed)
        kt_say_plain("%s", "");
    if (!intact)
        kt_failure(&err);
    (void)kt_producer_flush(sender->producer, KT_FOREVER, NULL);
    kt_watchdog_finish(&watchdog);
    return conclude(run, unread, intact, typed);
}

static int produce(kt_produce_options *options)
{
    kt_error err;
    if (kt_produce_options_complete(options, &err) != KT_OK)
        return kt_usage_error("%s", err.message);

    kt_keep_freed_memory();
    session run = {.options = options};
    int status = open_session(&run, &err) == KT_OK ? send_inputs(&run) : kt_setup_failure(&err);
    close_session(&run);
    return status;
}

int main(int argc, char **argv)
{
    kt_produce_options options = {0};
    int status = kt_command_start(&kt_produce_command, argc, argv, &options);
    if (status == KT_PROCEED)
        status = produce(&options);
    return kt_command_finish(&kt_produce_command, &options, status);
}
