/* What avro-client reads: a file, standard input or a folder, an event a line. */
#pragma once

#include "tools/agent/avro_hosts.h"

/* Set `hosts` and the headers of `model`, and zero the rest. */
typedef struct {
    kt_avro_hosts *hosts;
    kt_event model;
    size_t sent; /* and acknowledged */
} kt_avro_input;

/* NULL for standard input. A line is sent as soon as it has been read. */
kt_status kt_avro_send_file(kt_avro_input *input, const char *path, kt_error *err);

/* Each file, oldest first, renaming it to NAME.COMPLETED once all of it is acknowledged. */
kt_status kt_avro_send_folder(kt_avro_input *input, const char *path, kt_error *err);
