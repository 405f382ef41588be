/* The file of --failed: whole lines, in a form that kt-produce reads back as the same lines. */
#pragma once

#include <kt/record.h>

#include <stdbool.h>

typedef struct kt_failed_file kt_failed_file;

/*
 * Refuses a file that has contents. They may be the only copy of what an earlier run could not
 * send, or this run's own input on its way through a pipe. `delimiter` (empty for LF) and `raw` are
 * as the input is read. The path and the delimiter must outlive the file.
 */
kt_status kt_failed_file_open(const char *path, kt_bytes delimiter, bool raw, kt_failed_file **out,
                              kt_error *err);

/* Adds a line, or a piece of one. */
void kt_failed_file_write(kt_failed_file *file, kt_bytes text, bool ends_line);

/* False once any write has failed. */
bool kt_failed_file_flush(kt_failed_file *file);

/* Removes an unfinished last line, syncs and frees. Reports the first write that failed. */
kt_status kt_failed_file_close(kt_failed_file *file, kt_error *err);
