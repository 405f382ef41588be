/*
 * What the logs of one process share: the file calls, a bounded cache of descriptors, and the
 * files that wait to be unlinked.
 *
 * One thread, the owner, makes every call on a kt_storage, its files and its logs. Slow work comes
 * as a job: `begin` and `finish` on the owner, and between them `run` on any thread.
 */
#pragma once

#include "base/log.h"
#include "storage/fs.h"

typedef struct kt_storage kt_storage;

typedef struct {
    kt_fs *fs;             /* NULL selects kt_fs_system() */
    size_t max_open_files; /* 0 selects 256; only pinned files take the cache beyond it */
    kt_logger logger;      /* hears of torn tails, damage and rebuilt indexes */
} kt_storage_opts;

kt_status kt_storage_open(const kt_storage_opts *opts, kt_storage **out, kt_error *err);

/* After every log is closed, job finished and file released. Accepts NULL. */
void kt_storage_close(kt_storage *storage);

kt_fs *kt_storage_fs(const kt_storage *storage);
const kt_logger *kt_storage_logger(const kt_storage *storage);

/*
 * A reference keeps a file readable, even once retention, compaction or deletion has dropped it,
 * and costs no descriptor. A pin, taken while holding a reference, keeps its descriptor open.
 */
typedef struct kt_file kt_file;

kt_file *kt_file_retain(kt_file *file);
void kt_file_release(kt_file *file); /* accepts NULL */
int kt_file_pin(kt_file *file);      /* the descriptor, or a negative errno */
void kt_file_unpin(kt_file *file);
kt_status kt_file_read_at(kt_file *file, void *data, size_t len, int64_t position, kt_error *err);

/* Unlinks dropped files that nobody refers to. `begin` gives NULL when there are none. */
typedef struct kt_sweep kt_sweep;

kt_sweep *kt_sweep_begin(kt_storage *storage);
void kt_sweep_run(kt_sweep *sweep);
void kt_sweep_finish(kt_sweep *sweep);
void kt_storage_sweep(kt_storage *storage); /* all three */
