/* The files and pipes that kt-produce reads. The path "-" is standard input. */
#pragma once

#include "tools/produce/stream.h"

#include <stdbool.h>
#include <sys/stat.h>

typedef struct {
    int fd;
    bool owned;
    bool prompts;
} kt_input;

/* What messages call it. */
const char *kt_input_name(const char *path);

/* Checks that it can be read, without opening it: opening a named pipe would start its writer. */
kt_status kt_input_check(const char *path, struct stat *info, kt_error *err);

/* Whether somebody types it. */
bool kt_input_is_terminal(const char *path);

kt_status kt_input_open(kt_input *input, const char *path, kt_error *err);

/* Its reads end with KT_ECLOSED once a stop is requested (see tools/common/signals.h). */
kt_stream kt_input_stream(kt_input *input);

void kt_input_close(kt_input *input);
