/* kt-broker: a durable single-node Kafka broker. */
#include "base/error.h"
#include "broker/server/server.h"
#include "tools/broker/daemon.h"
#include "tools/broker/log_file.h"
#include "tools/broker/stop.h"
#include "tools/common/cluster_options.h"
#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/service.h"
#include "tools/common/signals.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

typedef struct {
    kt_strings files;
    kt_pairs overrides;
    bool daemon;
    bool stop;
} broker_options;

static const kt_option flags[] = {
    {.name = "override",
     .type = KT_OPTION_PAIRS,
     .offset = offsetof(broker_options, overrides),
     .help = "A setting, overriding the file."},
    {.name = "daemon",
     .type = KT_OPTION_FLAG,
     .offset = offsetof(broker_options, daemon),
     .help = "Return once the broker is ready, and leave it running. It then logs to "
             "kt-broker.log in the data folder."},
    {.name = "stop",
     .type = KT_OPTION_FLAG,
     .offset = offsetof(broker_options, stop),
     .help = "Stop the broker that uses these settings' data folder, and wait for it."},
    {0},
};

static const kt_option_group groups[] = {{"Running", flags, 0}, {0}};

static const kt_example examples[] = {
    {"Listen on 127.0.0.1:9092, with data in ./kt-data", "kt-broker"},
    {"The same in the background", "kt-broker --daemon"},
    {"Stop that one", "kt-broker --stop"},
    {"Use Kafka's own settings file", "kt-broker server.properties"},
    {"Pick a free port", "kt-broker --override listeners=PLAINTEXT://127.0.0.1:0"},
    {0},
};

static const kt_command command = {
    .name = "kt-broker",
    .purpose = "run a durable single-node Kafka broker",
    .usage = "[server.properties] [OPTION]...",
    .summary = "A durable single-node Kafka broker. By default it listens on 127.0.0.1:9092 and "
               "keeps its data in ./kt-data.\n"
               "When it is ready, one line on stdout gives the address. SIGTERM or Ctrl-C stops "
               "it cleanly.",
    .groups = groups,
    .examples = examples,
    .takes_operands = true,
    .operands_offset = offsetof(broker_options, files),
};

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
    (void)prctl(PR_SET_NAME, KT_BROKER_PROCESS_NAME);
    kt_keep_freed_memory();
}

static void print_ready_line(const kt_broker *broker)
{
    kt_output_printf("kt-broker is ready on ");
    for (size_t i = 0; i < broker->settings->listener_count; i++) {
        const kt_endpoint *bound = kt_server_endpoint(broker->server, i);
        kt_output_printf("%s%s", i ? "," : "", kt_format_address(bound->host, bound->port).text);
    }
    kt_output_printf("\n");
    (void)kt_output_flush();
}

static kt_status announce(const kt_broker *broker, bool daemon, kt_error *err)
{
    if (daemon) {
        kt_status rc = kt_log_file_open(broker->folder.path, err);
        if (rc != KT_OK)
            return rc;
    }
    const kt_endpoint *bound = kt_server_endpoint(broker->server, 0);
    kt_log(broker->logger, daemon ? KT_LOG_INFO : KT_LOG_DEBUG,
           "version %s, process %d, is serving %s on %s", KT_VERSION, getpid(), broker->folder.path,
           kt_format_address(bound->host, bound->port).text);
    print_ready_line(broker);
    kt_service_ready();
    if (daemon)
        kt_daemon_detach();
    return KT_OK;
}

static int serve(const kt_broker_settings *settings, const kt_logger *logger, bool daemon)
{
    prepare_process();
    kt_error err;
    kt_broker *broker;
    if (kt_stop_catch_signals(&err) != KT_OK ||
        kt_broker_open(settings, logger, &broker, &err) != KT_OK)
        return kt_setup_failure(&err);

    int status = KT_EXIT_OK;
    if (!kt_stop_requested() && (announce(broker, daemon, &err) != KT_OK ||
                                 kt_broker_run(broker, kt_stop_fd(), &err) != KT_OK)) {
        kt_log(logger, KT_LOG_ERROR, "%s", err.message);
        status = KT_EXIT_FAILURE;
    }
    if (kt_broker_close(broker, &err) != KT_OK) {
        kt_log(logger, KT_LOG_ERROR, "%s", err.message);
        status = KT_EXIT_FAILURE;
    }
    kt_log(logger, daemon && status == KT_EXIT_OK ? KT_LOG_INFO : KT_LOG_DEBUG, "stopped");
    return status;
}

static int act(const broker_options *options, const kt_broker_settings *settings,
               const kt_logger *logger)
{
    kt_error err;
    if (options->stop)
        return kt_stop_broker(settings->data_dir, &err) == KT_OK ? KT_EXIT_OK : kt_failure(&err);
    int status = options->daemon ? kt_daemon_fork() : KT_PROCEED;
    return status == KT_PROCEED ? serve(settings, logger, options->daemon) : status;
}

static kt_status load_settings(const broker_options *options, kt_config *config,
                               kt_broker_settings *settings, kt_error *err)
{
    /* --stop does not repeat the remarks on the settings that the start has made. */
    if (options->daemon)
        kt_log_file_attach(config);
    else if (!options->stop)
        kt_messages_attach(config);

    kt_status rc = KT_OK;
    if (options->files.count > 0)
        rc = kt_config_load(config, options->files.items[0], err);
    if (rc == KT_OK)
        rc = kt_config_set_pairs(config, &options->overrides, err);
    return rc == KT_OK ? kt_broker_settings_load(config, settings, err) : rc;
}

static int check_usage(const broker_options *options)
{
    if (options->daemon && options->stop)
        return kt_usage_error("--daemon and --stop exclude each other");
    for (size_t i = 0; i < options->files.count; i++) {
        const char *file = options->files.items[i];
        if (strchr(file, '=') && access(file, F_OK) != 0)
            return kt_usage_error("'%s' is not a file; a setting goes after --override", file);
    }
    if (options->files.count > 1)
        return kt_usage_error("'%s' would be a second settings file; give only one",
                              options->files.items[1]);
    return KT_PROCEED;
}

static int run(const broker_options *options)
{
    kt_error err;
    kt_broker_settings settings = {0};
    kt_config *config = kt_config_new();
    kt_status rc = config ? load_settings(options, config, &settings, &err) : kt_fail_nomem(&err);
    int status =
        rc == KT_OK ? act(options, &settings, kt_config_logger(config)) : kt_setup_failure(&err);
    kt_broker_settings_clear(&settings);
    kt_config_free(config);
    return status;
}

int main(int argc, char **argv)
{
    broker_options options = {0};
    int status = kt_command_start(&command, argc, argv, &options);
    if (status == KT_PROCEED)
        status = check_usage(&options);
    if (status == KT_PROCEED)
        status = run(&options);
    return kt_command_finish(&command, &options, status);
}
