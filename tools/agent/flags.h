/* kt-agent's command line: that of `flume-ng agent`, and a few flags more. */
#pragma once

#include "tools/common/options.h"

typedef struct {
    const char *name;
    kt_strings files;
    kt_strings definitions; /* name=value */
    bool lenient;
    int64_t drain_ms;
    int64_t poll_interval; /* seconds */
    bool no_reload;
    bool check;
    bool json;
    bool dot;

    /* Flume's, without effect. */
    const char *conf_dir;
    kt_strings java_paths;
} kt_agent_flags;

extern const kt_command kt_agent_command;

/* kt_command_start, after turning -DNAME=VALUE into --define and dropping the JVM's options. */
int kt_flume_command_start(const kt_command *command, int argc, char **argv, void *flags);

/* As kt_command_start, which it calls. End with kt_command_finish. */
int kt_agent_flags_read(int argc, char **argv, kt_agent_flags *flags);
