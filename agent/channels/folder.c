#include "agent/channels/folder.h"

#include "agent/channels/receipts.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "storage/lock.h"

#include <errno.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Choosing */

static const char *flume_default(const char *leaf, char path[PATH_MAX])
{
    const char *home = getenv("HOME");
    struct passwd entry, *user = NULL;
    char strings[4096];
    if (!home || !*home) {
        (void)getpwuid_r(getuid(), &entry, strings, sizeof strings, &user);
        home = user ? user->pw_dir : ".";
    }
    (void)snprintf(path, PATH_MAX, "%s/.flume/file-channel/%s", home, leaf);
    return path;
}

static bool is_flume_file(const char *name)
{
    if (kt_starts_with(name, "log-")) {
        size_t digits = strspn(name + strlen("log-"), "0123456789");
        const char *rest = name + strlen("log-") + digits;
        return digits > 0 && (!*rest || strcmp(rest, ".meta") == 0);
    }
    return strcmp(name, "checkpoint.meta") == 0 || strcmp(name, "inflightputs") == 0 ||
           strcmp(name, "inflighttakes") == 0;
}

/* A folder that cannot be listed holds nothing; using it will say why. */
static kt_status inspect(const char *dir, bool *ours, kt_error *err)
{
    kt_buffer names = {0};
    kt_status rc = kt_fs_names(kt_fs_system(), dir, &names) == -ENOMEM ? kt_fail_nomem(err) : KT_OK;
    *ours = false;
    for (size_t at = 0; rc == KT_OK && at < names.len; at += strlen(names.data + at) + 1) {
        const char *name = names.data + at;
        *ours |= strcmp(name, KT_RECEIPTS_NAME) == 0;
        if (is_flume_file(name))
            rc = kt_fail(err, KT_ECONFIG,
                         "%s holds Flume's own channel data (%s), which kt-agent cannot read. To "
                         "drain it, run Flume without its sources until ChannelSize is 0; then "
                         "empty dataDirs and checkpointDir, or name other folders",
                         KT_SHOW(dir), name);
    }
    kt_buffer_free(&names);
    return rc;
}

static bool is_same_path(const char *left, const char *right)
{
    struct stat a, b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && kt_is_same_inode(&a, &b);
}

static kt_status choose_among(const char *list, char dir[PATH_MAX], kt_error *err)
{
    bool found = false;
    *dir = '\0';
    for (kt_span rest = kt_span_of(list), item; kt_list_next(&rest, ',', &item);) {
        char path[PATH_MAX];
        bool ours;
        if (snprintf(path, sizeof path, "%.*s", KT_SPAN_ARGS(item)) >= PATH_MAX)
            return kt_fail(err, KT_ECONFIG, "a folder in dataDirs has too long a name");
        kt_status rc = inspect(path, &ours, err);
        if (rc != KT_OK)
            return rc;
        if (ours && found && !is_same_path(dir, path))
            return kt_fail(err, KT_ECONFIG,
                           "both %s and %s hold a channel; give each a channel of its own",
                           KT_SHOW(dir), KT_SHOW(path));
        if (ours || !*dir)
            memcpy(dir, path, strlen(path) + 1);
        found |= ours;
    }
    return *dir ? KT_OK : kt_fail(err, KT_ECONFIG, "dataDirs names no folder");
}

kt_status kt_channel_folder_choose(const char *data_dirs, const char *checkpoint_dir,
                                   char dir[PATH_MAX], const char **property, kt_error *err)
{
    char usual[PATH_MAX];
    bool ours;
    *property = "dataDirs";
    kt_status rc = choose_among(data_dirs ? data_dirs : flume_default("data", usual), dir, err);
    /* The default checkpoint beside other dataDirs may well be another agent's. */
    if (rc != KT_OK || (data_dirs && !checkpoint_dir))
        return rc;
    *property = "checkpointDir";
    return inspect(checkpoint_dir ? checkpoint_dir : flume_default("checkpoint", usual), &ours,
                   err);
}

/* A name that does not exist yet will be a plain folder. */
static void descend(char path[PATH_MAX], kt_span name)
{
    char real[PATH_MAX];
    char *slash = strrchr(path, '/');
    if (name.len == 0 || kt_span_is(name, "."))
        return;
    if (slash && kt_span_is(name, "..")) {
        slash[slash == path] = '\0';
        return;
    }
    size_t len = strcmp(path, "/") == 0 ? 0 : strlen(path);
    (void)snprintf(path + len, PATH_MAX - len, "/%.*s", KT_SPAN_ARGS(name));
    if (realpath(path, real))
        memcpy(path, real, strlen(real) + 1);
}

void kt_channel_folder_resolve(const char *dir, kt_buffer *out)
{
    char path[PATH_MAX];
    if (!realpath(*dir == '/' ? "/" : ".", path))
        memcpy(path, ".", sizeof ".");
    for (size_t len; *dir; dir += len + (dir[len] == '/')) {
        len = strcspn(dir, "/");
        descend(path, (kt_span){dir, len});
    }
    kt_buffer_puts(out, path);
}

/* Locking */

struct kt_channel_folder {
    const char *owner;
    struct stat identity;
    int lock_fd;
    LIST_ENTRY(kt_channel_folder) link;
};

/* A folder's lock does not keep out its own process. */
static LIST_HEAD(, kt_channel_folder) claimed;
static pthread_mutex_t claimed_lock = PTHREAD_MUTEX_INITIALIZER;

static kt_status lock_folder(kt_channel_folder *folder, const char *dir, kt_error *err)
{
    for (const kt_channel_folder *other = LIST_FIRST(&claimed); other;
         other = LIST_NEXT(other, link))
        if (kt_is_same_inode(&other->identity, &folder->identity))
            return kt_fail(err, KT_EEXIST,
                           "%s is in use by channel %s; give each file channel its own dataDirs",
                           dir, other->owner);
    kt_status rc = kt_folder_lock(dir, &folder->lock_fd, err);
    if (rc == KT_OK)
        LIST_INSERT_HEAD(&claimed, folder, link);
    return rc;
}

kt_status kt_channel_folder_claim(const char *dir, const char *owner, kt_channel_folder **out,
                                  kt_error *err)
{
    *out = NULL;
    kt_status rc = kt_fs_make_dirs(kt_fs_system(), dir, err);
    if (rc != KT_OK)
        return rc;
    struct stat identity;
    if (stat(dir, &identity) != 0)
        return kt_fail_errno(err, errno, "cannot use folder %s", dir);
    kt_channel_folder *folder = malloc(sizeof *folder);
    if (!folder)
        return kt_fail_nomem(err);
    *folder = (kt_channel_folder){.owner = owner, .identity = identity};
    pthread_mutex_lock(&claimed_lock);
    rc = lock_folder(folder, dir, err);
    pthread_mutex_unlock(&claimed_lock);
    if (rc == KT_OK)
        *out = folder;
    else
        free(folder);
    return rc;
}

void kt_channel_folder_release(kt_channel_folder *folder)
{
    if (!folder)
        return;
    pthread_mutex_lock(&claimed_lock);
    LIST_REMOVE(folder, link);
    (void)close(folder->lock_fd);
    pthread_mutex_unlock(&claimed_lock);
    free(folder);
}

int64_t kt_channel_folder_space(const kt_channel_folder *folder)
{
    struct statvfs disk;
    int64_t bytes;
    if (fstatvfs(folder->lock_fd, &disk) != 0 || disk.f_blocks == 0 ||
        __builtin_mul_overflow(disk.f_bavail, disk.f_frsize, &bytes))
        return INT64_MAX;
    return bytes;
}
