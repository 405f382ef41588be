/*
 * Every file call that storage makes, so that tests can fail them and cut the power. Each returns
 * a negative errno on failure, may block, and may be called from any thread.
 */
#pragma once

#include "base/buffer.h"

#include <stdint.h>
#include <sys/types.h>

typedef struct kt_fs kt_fs;

/* Returns false to stop the listing, which then fails with ECANCELED. */
typedef bool kt_fs_entry_fn(void *context, const char *name);

struct kt_fs {
    int (*open)(kt_fs *fs, const char *path, int flags); /* O_RDONLY, O_RDWR, O_CREAT, O_TRUNC */
    void (*close)(kt_fs *fs, int fd);
    ssize_t (*read)(kt_fs *fs, int fd, void *data, size_t len, int64_t position);
    ssize_t (*write)(kt_fs *fs, int fd, const void *data, size_t len, int64_t position);
    int (*truncate)(kt_fs *fs, int fd, int64_t size);
    int (*sync)(kt_fs *fs, int fd);
    int (*stat)(kt_fs *fs, const char *path, int64_t *size, int64_t *modified_ms); /* or NULLs */
    int (*rename)(kt_fs *fs, const char *from, const char *to);
    int (*remove)(kt_fs *fs, const char *path); /* a file, or an empty folder */
    int (*make_dir)(kt_fs *fs, const char *path);
    int (*sync_dir)(kt_fs *fs, const char *path);
    int (*list)(kt_fs *fs, const char *path, kt_fs_entry_fn *visit, void *context);
};

/* The operating system's. Only its descriptors are good for sendfile. */
kt_fs *kt_fs_system(void);

/* All `len` bytes, or a negative errno; a file that ends too soon is ENODATA. */
int kt_fs_read_all(kt_fs *fs, int fd, void *data, size_t len, int64_t position);
int kt_fs_write_all(kt_fs *fs, int fd, const void *data, size_t len, int64_t position);

/* Makes the folder entry of `path` durable. */
int kt_fs_sync_parent(kt_fs *fs, const char *path);

/* Creates a folder and its missing parents, durably. */
kt_status kt_fs_make_dirs(kt_fs *fs, const char *path, kt_error *err);

/* The same for the folder that is to hold a file. */
kt_status kt_fs_make_parent(kt_fs *fs, const char *path, kt_error *err);

/* Removes a folder and the files in it. A missing one is no error. */
kt_status kt_fs_remove_dir(kt_fs *fs, const char *path, kt_error *err);

/* Appends the names in a folder to `names`, each with its NUL, in no order. */
int kt_fs_names(kt_fs *fs, const char *path, kt_buffer *names);
