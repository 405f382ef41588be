/* kt-agent: runs a Flume configuration. */
#include "agent/agent.h"
#include "agent/monitor/monitor.h"
#include "tools/agent/avro_client.h"
#include "tools/agent/check.h"
#include "tools/agent/flags.h"
#include "tools/agent/reloading.h"
#include "tools/common/command.h"
#include "tools/common/memory.h"
#include "tools/common/messages.h"
#include "tools/common/service.h"
#include "tools/common/signals.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>

static void say_logged(void *context, kt_log_level level, const char *message)
{
    (void)context;
    kt_say_at(level, message);
}

static void prepare_process(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        (void)setrlimit(RLIMIT_NOFILE, &files);
    }
    /* Were it inherited as ignored, the exec source could not learn how its command ended. */
    (void)signal(SIGCHLD, SIG_DFL);
    kt_keep_freed_memory();
    kt_limit_arenas();
}

static kt_logger make_logger(void)
{
    return (kt_logger){.write = say_logged, .level = kt_verbose() ? KT_LOG_DEBUG : KT_LOG_INFO};
}

/* As in Flume, events flow without it. */
static kt_monitor *start_monitor(kt_agent *agent, const kt_monitor_settings *settings,
                                 const kt_logger *logger)
{
    kt_error err;
    kt_monitor *monitor = NULL;
    if (settings->enabled && kt_monitor_start(agent, settings, logger, &monitor, &err) != KT_OK)
        kt_say_error("no metrics are served: %s", err.message);
    return monitor;
}

static int serve(const kt_flow *flow, kt_conf_files *files, const kt_agent_flags *flags,
                 const kt_monitor_settings *monitoring)
{
    kt_agent_say_findings(flow);
    if (!flow->would_start) {
        kt_say_error("agent %s was not started", flags->name);
        return KT_EXIT_USAGE;
    }
    prepare_process();
    kt_logger logger = make_logger();
    kt_error err;
    kt_agent *agent;
    if (kt_stop_catch_signals(&err) != KT_OK || kt_catch_hangups(&err) != KT_OK ||
        kt_agent_start(flow, &logger, &agent, &err) != KT_OK)
        return kt_failure(&err);
    kt_monitor *monitor = start_monitor(agent, monitoring, &logger);
    kt_say_note("agent %s is running", flags->name);
    kt_service_ready();
    kt_reload_until_stopped(agent, files, flags);
    kt_say_note("agent %s is stopping; a second signal ends it at once", flags->name);
    bool clean = kt_agent_halt(agent, flags->drain_ms);
    kt_monitor_stop(monitor);
    kt_agent_free(agent);
    return clean ? KT_EXIT_OK : KT_EXIT_FAILURE;
}

static int check(kt_flow *flow, const kt_agent_flags *flags)
{
    if (flags->json)
        return kt_agent_check(flow, KT_CHECK_JSON);
    return kt_agent_check(flow, flags->dot ? KT_CHECK_DOT : KT_CHECK_TEXT);
}

static int run(const kt_agent_flags *flags)
{
    kt_error err;
    kt_conf_files files = {0};
    kt_flow *flow = NULL;
    kt_logger logger = make_logger();
    kt_monitor_settings monitoring;
    int status;
    if (kt_monitor_settings_read(flags->definitions.items, flags->definitions.count, &logger,
                                 &monitoring, &err) != KT_OK ||
        kt_conf_files_read(flags, &files, &err) != KT_OK ||
        kt_conf_files_load(&files, flags, &flow, &err) != KT_OK)
        status = kt_setup_failure(&err);
    else
        status = flags->check ? check(flow, flags) : serve(flow, &files, flags, &monitoring);
    kt_flow_free(flow);
    kt_conf_files_free(&files);
    return status;
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "avro-client") == 0)
        return kt_avro_client_main(argc - 1, argv + 1);
    kt_agent_flags flags = {0};
    int status = kt_agent_flags_read(argc, argv, &flags);
    if (status == KT_PROCEED)
        status = run(&flags);
    return kt_command_finish(&kt_agent_command, &flags, status);
}
