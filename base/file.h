/* Reading a small file whole, and telling files apart. */
#pragma once

#include "base/buffer.h"

#include <sys/stat.h>

/* Appends the contents of a file or pipe; KT_ETOOLARGE beyond `limit` bytes. Errors name `path`. */
kt_status kt_file_read(const char *path, size_t limit, kt_buffer *out, kt_error *err);

static inline bool kt_is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
