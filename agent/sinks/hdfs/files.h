/*
 * The life of the hdfs sink's files: created under an in-use name, written, closed, and finished,
 * which is cutting off what was never committed and renaming. One thread at a time.
 */
#pragma once

#include "agent/sinks/hdfs/conf.h"
#include "agent/sinks/hdfs/store.h"

typedef struct kt_hdfs_files kt_hdfs_files;
typedef struct kt_hdfs_output kt_hdfs_output; /* one file */

/* All borrowed for the life of the kt_hdfs_files. */
typedef struct {
    const kt_component *sink; /* its conf is a kt_hdfs_conf */
    kt_hdfs_store *store;
    const char *addresses; /* of the store; "" for the local one */
    const char *root;      /* ends in '/' */
} kt_hdfs_destination;

/* Takes over the files that the sink's last run left unfinished, but contacts no store. */
kt_status kt_hdfs_files_open(const kt_hdfs_destination *destination, kt_hdfs_files **out,
                             kt_error *err);

/* With no file open. Makes a last attempt at finishing. Accepts NULL. */
void kt_hdfs_files_close(kt_hdfs_files *files);

/* Starts a file with these events. `key` and `folder_len` are those of path.h. */
kt_status kt_hdfs_files_create(kt_hdfs_files *files, const char *key, size_t folder_len,
                               const kt_event *events, size_t count, kt_hdfs_output **out,
                               kt_error *err);
kt_status kt_hdfs_files_append(kt_hdfs_files *files, kt_hdfs_output *output, const kt_event *events,
                               size_t count, kt_error *err);
kt_status kt_hdfs_files_sync(kt_hdfs_files *files, kt_hdfs_output *output, kt_error *err);

/* Closes it, and takes it back to be finished. */
void kt_hdfs_files_end(kt_hdfs_files *files, kt_hdfs_output *output);

/*
 * One of these ends each turn. A commit needs every written file synced, and after it the takes
 * must be committed; a rollback, which also follows a failed commit, needs every one ended.
 */
kt_status kt_hdfs_files_commit(kt_hdfs_files *files, kt_error *err);
void kt_hdfs_files_rollback(kt_hdfs_files *files);

/* Between turns: finishes the files that are due, and returns when to call again. */
int64_t kt_hdfs_files_finish(kt_hdfs_files *files);
