/* What the configuration's files held at one reading. */
#pragma once

#include "agent/config/flow.h"
#include "tools/agent/flags.h"

/* Starts zeroed. */
typedef struct {
    kt_buffer *texts; /* one for each of the flags' files; none if one could not be read */
    size_t count;
} kt_conf_files;

/* Replaces what `files` held. A pipe gives its text only once, so see kt_conf_files_stream. */
kt_status kt_conf_files_read(const kt_agent_flags *flags, kt_conf_files *files, kt_error *err);

/* The first of the files that exists but is not a regular one, or NULL. */
const char *kt_conf_files_stream(const kt_agent_flags *flags);

bool kt_conf_files_equal(const kt_conf_files *a, const kt_conf_files *b);

kt_status kt_conf_files_load(const kt_conf_files *files, const kt_agent_flags *flags, kt_flow **out,
                             kt_error *err);

void kt_conf_files_free(kt_conf_files *files);
