/*
 * A command that cannot outlive the agent. It runs in a process group led by a guard: a shell that
 * kills the group when a pipe from the agent closes. Unlike PR_SET_PDEATHSIG, that also reaches
 * every process of a pipeline.
 */
#pragma once

#include "base/log.h"

#include <sys/types.h>

typedef struct {
    int output; /* non-blocking, as is `errors` */
    int errors;
    int lifeline;
    pid_t guard; /* 0 where there is no shell */
    pid_t pid;
} kt_child;

/* argv[0] is looked for on the PATH. After a failure there is nothing to end. */
kt_status kt_child_start(kt_child *child, char *const *argv, size_t pipe_bytes,
                         const kt_logger *logger, kt_error *err);

/* To the whole group, and to one that the command has started for itself. */
void kt_child_signal(const kt_child *child, int number);

/* Whether the command itself has exited. */
bool kt_child_exited(const kt_child *child);

/* Kills what is left, closes the pipes, and returns the command's status as waitpid gives it. */
int kt_child_end(kt_child *child);
