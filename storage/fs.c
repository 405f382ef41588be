/* What is built from the calls of any kt_fs. */
#include "storage/fs.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int kt_fs_read_all(kt_fs *fs, int fd, void *data, size_t len, int64_t position)
{
    for (size_t done = 0; done < len;) {
        ssize_t got = fs->read(fs, fd, (char *)data + done, len - done, position + (int64_t)done);
        if (got <= 0)
            return got == 0 ? -ENODATA : (int)got;
        done += (size_t)got;
    }
    return 0;
}

int kt_fs_write_all(kt_fs *fs, int fd, const void *data, size_t len, int64_t position)
{
    const char *bytes = data;
    for (size_t done = 0; done < len;) {
        ssize_t put = fs->write(fs, fd, bytes + done, len - done, position + (int64_t)done);
        if (put <= 0)
            return put == 0 ? -EIO : (int)put;
        done += (size_t)put;
    }
    return 0;
}

/* False when the path is too long. */
static bool parent_of(const char *path, char parent[PATH_MAX])
{
    size_t len = strlen(path);
    if (len >= PATH_MAX)
        return false;
    while (len > 1 && path[len - 1] == '/')
        len--;
    while (len > 0 && path[len - 1] != '/')
        len--;
    while (len > 1 && path[len - 1] == '/')
        len--;
    if (len == 0) {
        path = ".";
        len = 1;
    }
    memcpy(parent, path, len);
    parent[len] = '\0';
    return true;
}

int kt_fs_sync_parent(kt_fs *fs, const char *path)
{
    char parent[PATH_MAX];
    return parent_of(path, parent) ? fs->sync_dir(fs, parent) : -ENAMETOOLONG;
}

static int make_one_dir(kt_fs *fs, const char *path)
{
    if (fs->stat(fs, path, NULL, NULL) == 0)
        return 0;
    int rc = fs->make_dir(fs, path);
    if (rc == -EEXIST)
        return 0;
    if (rc != 0)
        return rc;
    /* Left in place, the next attempt would take the folder for durable. */
    if ((rc = kt_fs_sync_parent(fs, path)) != 0)
        (void)fs->remove(fs, path);
    return rc;
}

kt_status kt_fs_make_dirs(kt_fs *fs, const char *path, kt_error *err)
{
    char prefix[PATH_MAX];
    size_t len = strlen(path);
    if (len == 0 || len >= sizeof prefix)
        return kt_fail_errno(err, len ? ENAMETOOLONG : ENOENT, "cannot create folder '%s'", path);
    for (size_t end = 1; end <= len; end++) {
        if (end < len && path[end] != '/')
            continue;
        memcpy(prefix, path, end);
        prefix[end] = '\0';
        int rc = make_one_dir(fs, prefix);
        if (rc != 0)
            return kt_fail_errno(err, -rc, "cannot create folder %s", prefix);
    }
    return KT_OK;
}

kt_status kt_fs_make_parent(kt_fs *fs, const char *path, kt_error *err)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return KT_OK;
    char *folder = kt_span_dup((kt_span){path, (size_t)(slash - path)});
    kt_status rc = folder ? kt_fs_make_dirs(fs, folder, err) : kt_fail_nomem(err);
    free(folder);
    return rc;
}

static bool append_name(void *context, const char *name)
{
    kt_buffer *names = context;
    kt_buffer_append(names, name, strlen(name) + 1);
    return !names->failed;
}

int kt_fs_names(kt_fs *fs, const char *path, kt_buffer *names)
{
    int rc = fs->list(fs, path, append_name, names);
    return names->failed ? -ENOMEM : rc;
}

static kt_status remove_files(kt_fs *fs, const char *dir, const kt_buffer *names, kt_error *err)
{
    for (size_t at = 0; at < names->len; at += strlen(names->data + at) + 1) {
        char path[PATH_MAX];
        bool fits = snprintf(path, sizeof path, "%s/%s", dir, names->data + at) < PATH_MAX;
        int rc = fits ? fs->remove(fs, path) : -ENAMETOOLONG;
        if (rc != 0 && rc != -ENOENT)
            return kt_fail_errno(err, -rc, "cannot remove %s", path);
    }
    return KT_OK;
}

kt_status kt_fs_remove_dir(kt_fs *fs, const char *path, kt_error *err)
{
    kt_buffer names = {0};
    int rc = kt_fs_names(fs, path, &names);
    kt_status status = rc == 0 ? remove_files(fs, path, &names, err) : KT_OK;
    kt_buffer_free(&names);
    if (status != KT_OK)
        return status;
    if (rc == 0)
        rc = fs->remove(fs, path);
    if (rc != 0 && rc != -ENOENT)
        return kt_fail_errno(err, -rc, "cannot remove folder %s", path);
    return KT_OK;
}
