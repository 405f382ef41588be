/*
 * A kt_fs in memory that fails on demand and can lose its power. It promises no more than POSIX:
 * a file's bytes are safe after its sync, and a name after the sync of its folder.
 *
 * Paths are absolute. Any thread may call. A bad descriptor, or running out of memory, aborts.
 */
#pragma once

#include "storage/fs.h"

typedef struct kt_memory_fs kt_memory_fs;

kt_memory_fs *kt_memory_fs_new(void);
void kt_memory_fs_free(kt_memory_fs *memory);
kt_fs *kt_memory_fs_calls(kt_memory_fs *memory);

/* Faults */

enum {
    KT_CALL_OPEN = 1 << 0,
    KT_CALL_READ = 1 << 1, /* also stat and list */
    KT_CALL_WRITE = 1 << 2,
    KT_CALL_TRUNCATE = 1 << 3,
    KT_CALL_SYNC = 1 << 4,
    KT_CALL_SYNC_DIR = 1 << 5,
    KT_CALL_RENAME = 1 << 6,
    KT_CALL_REMOVE = 1 << 7,
    KT_CALL_MAKE_DIR = 1 << 8,
    KT_CALL_ANY = (1 << 9) - 1,
};

/* As on Linux, a failed sync marks its pages clean: the next one succeeds without storing them. */
typedef struct {
    unsigned calls; /* the kinds that count and fail; 0 for no fault */
    long skip;      /* how many of them succeed first */
    int error;      /* 0 selects EIO */
    bool tear;      /* the failing write or sync does half of its work */
    bool evict;     /* after the failing sync, reads give what the disk has */
    bool lasting;   /* later calls fail too, and do nothing; with KT_CALL_ANY, this is a kill */
} kt_fault;

/* Replaces the fault, and restarts its count. */
void kt_memory_fs_inject(kt_memory_fs *memory, kt_fault fault);
bool kt_memory_fs_has_failed(kt_memory_fs *memory); /* since the last injection */

/* Writes fail with ENOSPC where the files would grow beyond `bytes` in all; -1 is no limit. */
void kt_memory_fs_limit_space(kt_memory_fs *memory, int64_t bytes);
int64_t kt_memory_fs_used_space(kt_memory_fs *memory);

/*
 * With no descriptor open. Seed 0 discards all unsynced data and names; any other keeps its own
 * choice of the unsynced pages, sizes and name changes, in no order.
 */
void kt_memory_fs_cut_power(kt_memory_fs *memory, uint64_t seed);

/* Descriptors */

int kt_memory_fs_open_files(kt_memory_fs *memory);
int kt_memory_fs_most_open_files(kt_memory_fs *memory);

/* Whole files, in a folder that exists. These meet no fault, and what they store is durable. */

bool kt_memory_fs_load(kt_memory_fs *memory, const char *path, kt_buffer *contents);
void kt_memory_fs_store(kt_memory_fs *memory, const char *path, const void *data, size_t len);
