/*
 * What a log does with its files, beyond the reading that storage.h offers everyone. All of it is
 * for the owner's thread: a job pins a file first, and then uses the descriptor with the kt_fs.
 *
 * Calls that return int give 0 or a negative errno. None of them syncs anything.
 */
#pragma once

#include "storage/storage.h"

/* Ends the name of a dropped file. A crash leaves such files behind: recovery removes them. */
#define KT_DROPPED_SUFFIX ".deleted"

/* One reference, and no file call: it is opened when needed. NULL when out of memory. */
kt_file *kt_file_new(kt_storage *storage, const char *path);

/* Valid until the file is renamed or dropped, so a job takes a copy. */
const char *kt_file_path(const kt_file *file);

/* Creates the file, or empties the one that is there. */
int kt_file_create(kt_file *file);

/* All `len` bytes; after a failure, any part of them may have been written. */
int kt_file_write(kt_file *file, const void *data, size_t len, int64_t position);
int kt_file_truncate(kt_file *file, int64_t size);

/* Replaces whatever is at `path`, so drop or detach a kt_file of that name first. */
int kt_file_rename(kt_file *file, const char *path);

/*
 * Frees the file's name at once, by renaming it to <path>.<number>.deleted; the first sweep after
 * the last release unlinks it. The caller still has its reference. A missing file is no error, and
 * after a failure nothing has changed.
 */
int kt_file_drop(kt_file *file);

/*
 * Releases the log's reference when the path may stop leading to this file: the log closes, or
 * another file is about to be renamed over it. If others still refer to the file, its descriptor
 * stays open until they are done. Accepts NULL.
 */
void kt_file_detach(kt_file *file);

/* Does the same for readers of files dropped from `dir`. A log calls it when it closes. */
void kt_storage_detach_dropped(kt_storage *storage, const char *dir);
