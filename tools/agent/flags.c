#include "tools/agent/flags.h"

#include "base/text.h"
#include "tools/agent/avro_client.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ONLY_FILES "configurations come only from files; save it as one and give that with -f"

static const kt_option running[] = {
    {.name = "name",
     .aliases = {"n"},
     .type = KT_OPTION_TEXT,
     .value_name = "AGENT",
     .required = true,
     .offset = offsetof(kt_agent_flags, name),
     .help = "The agent to run: the first word of its properties, such as a1."},
    {.name = "conf-file",
     .aliases = {"f"},
     .type = KT_OPTION_LIST,
     .value_name = "FILE",
     .required = true,
     .offset = offsetof(kt_agent_flags, files),
     .help = "A Flume configuration. A later file overrides an earlier one."},
    {.name = "define",
     .aliases = {"D"},
     .type = KT_OPTION_LIST,
     .value_name = "NAME=VALUE",
     .offset = offsetof(kt_agent_flags, definitions),
     .help = "The value of ${sys:NAME}. Java's -DNAME=VALUE works too."},
    {.name = "lenient",
     .offset = offsetof(kt_agent_flags, lenient),
     .help = "Leave out each component that has a fault and run the rest, as Flume does."},
    {.name = "drain-timeout-ms",
     .type = KT_OPTION_INT,
     .value_name = "MS",
     .fallback = "8000",
     .min = 0,
     .max = INT32_MAX,
     .offset = offsetof(kt_agent_flags, drain_ms),
     .help = "How long the sinks may go on delivering after SIGTERM or Ctrl-C."},
    {.name = "poll-interval",
     .aliases = {"i"},
     .type = KT_OPTION_INT,
     .value_name = "SECONDS",
     .fallback = "30",
     .min = 0,
     .max = INT32_MAX,
     .offset = offsetof(kt_agent_flags, poll_interval),
     .help = "How often to look whether the files have changed, and reload them; 0 for never."},
    {.name = "no-reload-conf",
     .offset = offsetof(kt_agent_flags, no_reload),
     .help = "Reload only on SIGHUP."},
    {0},
};

static const kt_option checking[] = {
    {.name = "check",
     .aliases = {"dryrun", "d"},
     .offset = offsetof(kt_agent_flags, check),
     .help = "Start nothing: list the faults, draw the flow, and exit 0 if the agent would start."},
    {.name = "json", .offset = offsetof(kt_agent_flags, json), .help = "With --check: as JSON."},
    {.name = "dot",
     .offset = offsetof(kt_agent_flags, dot),
     .help = "With --check: as a Graphviz graph."},
    {0},
};

static const kt_option flume_only[] = {
    {.name = "conf",
     .aliases = {"c"},
     .type = KT_OPTION_TEXT,
     .value_name = "DIR",
     .offset = offsetof(kt_agent_flags, conf_dir),
     .help = "The folder of flume-env.sh and Log4j's settings. Neither is read."},
    {.name = "classpath",
     .aliases = {"C", "plugins-path"},
     .type = KT_OPTION_LIST,
     .value_name = "PATH",
     .offset = offsetof(kt_agent_flags, java_paths),
     .help = "There is no JVM to take it, nor options such as -Xmx."},
    {.name = "conf-uri", .aliases = {"u"}, .refusal = ONLY_FILES},
    {.name = "backup-directory", .aliases = {"b"}, .refusal = ONLY_FILES},
    {.name = "zkConnString", .aliases = {"z"}, .refusal = ONLY_FILES},
    {.name = "zkBasePath", .aliases = {"p"}, .refusal = ONLY_FILES},
    {0},
};

static const kt_option_group groups[] = {
    {"Running", running, 0},
    {"Checking", checking, 0},
    {"Accepted from flume-ng, without effect", flume_only, 0},
    {0},
};

static const kt_example examples[] = {
    {"Run agent a1", "kt-agent -n a1 -f agent.conf"},
    {"Watch it at http://127.0.0.1:41414/",
     "kt-agent -n a1 -f agent.conf -Dflume.monitoring.type=http"},
    {"See what it would do", "kt-agent --check -n a1 -f agent.conf"},
    {"Draw it", "kt-agent --check --dot -n a1 -f agent.conf | dot -Tsvg > flow.svg"},
    {"Send a file to an avro source", "kt-agent avro-client -H localhost -p 41414 -F app.log"},
    {0},
};

const kt_command kt_agent_command = {
    .name = "kt-agent",
    .purpose = "run a Flume configuration",
    .usage = "[agent] -n AGENT -f FILE [OPTION]...",
    .summary = "Runs a Flume configuration. SIGTERM or Ctrl-C stops the sources, lets the sinks "
               "drain the channels, and reports what is left. SIGHUP reloads the files.\n"
               "For sending events to an agent, see 'kt-agent avro-client --help'.",
    .groups = groups,
    .examples = examples,
    .subcommands = (const kt_command *const[]){&kt_avro_client_command, NULL},
};

/* Rewrites what only flume-ng's launcher understands. `words` has room for twice `argc`. */
static int translate(int argc, char **argv, char **words)
{
    static char help[] = "--help", version[] = "--version", define[] = "--define";
    int count = 0;
    words[count++] = argv[0];
    for (int i = 1; i < argc; i++) {
        char *word = argv[i];
        if (i == 1 && strcmp(word, "help") == 0) {
            words[count++] = help;
        } else if (i == 1 && strcmp(word, "version") == 0) {
            words[count++] = version;
        } else if (kt_starts_with(word, "-D") && word[2]) {
            words[count++] = define;
            words[count++] = word + 2;
        } else if (!kt_starts_with(word, "-X") && !(i == 1 && strcmp(word, "agent") == 0)) {
            words[count++] = word;
        }
    }
    return count;
}

/* Only where the user may be counting on the effect. */
static void warn_of_ignored(const kt_agent_flags *flags)
{
    char script[PATH_MAX];
    if (flags->conf_dir &&
        snprintf(script, sizeof script, "%s/flume-env.sh", flags->conf_dir) < PATH_MAX &&
        access(script, F_OK) == 0)
        kt_say_warning("%s is not run; set any variable that the configuration needs yourself",
                       script);
}

int kt_flume_command_start(const kt_command *command, int argc, char **argv, void *flags)
{
    char **words = (char **)calloc((size_t)argc * 2 + 2, sizeof(char *));
    if (!words) {
        kt_say_error("out of memory");
        return KT_EXIT_FAILURE;
    }
    int status = kt_command_start(command, translate(argc, argv, words), words, flags);
    free((void *)words);
    return status;
}

int kt_agent_flags_read(int argc, char **argv, kt_agent_flags *flags)
{
    int status = kt_flume_command_start(&kt_agent_command, argc, argv, flags);
    if (status != KT_PROCEED)
        return status;
    if (flags->json && flags->dot)
        return kt_usage_error("--json and --dot exclude each other");
    if ((flags->json || flags->dot) && !flags->check)
        return kt_usage_error("--%s needs --check", flags->json ? "json" : "dot");
    warn_of_ignored(flags);
    return KT_PROCEED;
}
