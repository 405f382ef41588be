#include "memory_fs.h"

#include "base/clock.h"
#include "memory_node.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define MAX_DESCRIPTORS 1024

struct kt_memory_fs {
    kt_fs calls; /* first, so that one pointer serves as both */
    pthread_mutex_t mutex;
    memory_node *root;
    memory_node *newest;
    memory_node *descriptors[MAX_DESCRIPTORS];
    int open_files, most_open_files;
    int64_t space;
    kt_fault fault;
    long failures;
};

typedef struct {
    memory_node *dir;
    memory_node *node; /* NULL if the name is free */
    char name[NODE_NAME_MAX];
} place;

static kt_memory_fs *lock(void *fs)
{
    kt_memory_fs *memory = fs;
    pthread_mutex_lock(&memory->mutex);
    return memory;
}

static int unlock(kt_memory_fs *memory, int result)
{
    pthread_mutex_unlock(&memory->mutex);
    return result;
}

/* 0, or the negative errno that this call is to fail with. */
static int meet_fault(kt_memory_fs *memory, unsigned call)
{
    kt_fault *fault = &memory->fault;
    if (!(fault->calls & call) || fault->skip-- > 0 || (memory->failures > 0 && !fault->lasting))
        return 0;
    memory->failures++;
    return fault->error ? -fault->error : -EIO;
}

static memory_node *new_node(kt_memory_fs *memory, const place *at, bool is_dir)
{
    memory_node *node = malloc(sizeof *node);
    if (!node)
        abort();
    *node = (memory_node){.older = memory->newest, .is_dir = is_dir, .modified_ms = kt_epoch_ms()};
    if (at)
        node_rename(at->dir, "", at->name, node);
    return memory->newest = node;
}

static int locate(const kt_memory_fs *memory, const char *path, place *at)
{
    *at = (place){.dir = memory->root, .node = memory->root};
    while (*(path += strspn(path, "/"))) {
        size_t len = strcspn(path, "/");
        if (!at->node || !at->node->is_dir)
            return at->node ? -ENOTDIR : -ENOENT;
        if (len >= sizeof at->name)
            return -ENAMETOOLONG;
        memcpy(at->name, path, len);
        at->name[len] = '\0';
        at->dir = at->node;
        at->node = node_find(at->dir, at->name);
        path += len;
    }
    return 0;
}

static int reach(kt_memory_fs *memory, unsigned call, const char *path, place *at)
{
    int located = locate(memory, path, at), rc = meet_fault(memory, call);
    return rc != 0 ? rc : located;
}

static int reach_existing(kt_memory_fs *memory, unsigned call, const char *path, place *at)
{
    int rc = reach(memory, call, path, at);
    return rc == 0 && !at->node ? -ENOENT : rc;
}

static memory_node *file_of(const kt_memory_fs *memory, int fd)
{
    if (fd < 0 || fd >= MAX_DESCRIPTORS || !memory->descriptors[fd])
        abort();
    return memory->descriptors[fd];
}

/* The calls */

static int memory_open(kt_fs *fs, const char *path, int flags)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = (flags & O_CREAT ? reach : reach_existing)(memory, KT_CALL_OPEN, path, &at);
    if (rc == 0 && at.node && at.node->is_dir)
        rc = -EISDIR;
    if (rc == 0 && memory->open_files == MAX_DESCRIPTORS)
        rc = -EMFILE;
    if (rc != 0)
        return unlock(memory, rc);
    int fd = 0;
    while (memory->descriptors[fd])
        fd++;
    memory->descriptors[fd] = at.node ? at.node : new_node(memory, &at, false);
    if (flags & O_TRUNC)
        node_resize(memory->descriptors[fd], 0);
    if (++memory->open_files > memory->most_open_files)
        memory->most_open_files = memory->open_files;
    return unlock(memory, fd);
}

static void memory_close(kt_fs *fs, int fd)
{
    kt_memory_fs *memory = lock(fs);
    (void)file_of(memory, fd);
    memory->descriptors[fd] = NULL;
    memory->open_files--;
    unlock(memory, 0);
}

static ssize_t memory_read(kt_fs *fs, int fd, void *data, size_t len, int64_t position)
{
    kt_memory_fs *memory = lock(fs);
    const kt_buffer *bytes = &file_of(memory, fd)->cached;
    int rc = position < 0 ? -EINVAL : meet_fault(memory, KT_CALL_READ);
    if (rc != 0 || (size_t)position >= bytes->len)
        return unlock(memory, rc);
    if (len > bytes->len - (size_t)position)
        len = bytes->len - (size_t)position;
    memcpy(data, bytes->data + position, len);
    return unlock(memory, (int)len);
}

/* How much of a write fits on the disk. */
static size_t room_for(const kt_memory_fs *memory, const memory_node *file, size_t len,
                       int64_t position)
{
    if (memory->space < 0)
        return len;
    int64_t spare = memory->space - node_tree_size(memory->root);
    int64_t room = (int64_t)file->cached.len + (spare > 0 ? spare : 0) - position;
    if (room <= 0)
        return 0;
    return (size_t)room < len ? (size_t)room : len;
}

static ssize_t memory_write(kt_fs *fs, int fd, const void *data, size_t len, int64_t position)
{
    kt_memory_fs *memory = lock(fs);
    memory_node *file = file_of(memory, fd);
    int rc = meet_fault(memory, KT_CALL_WRITE);
    size_t fits = room_for(memory, file, len, position);
    if (rc != 0)
        fits = memory->fault.tear && memory->failures == 1 ? fits / 2 : 0;
    else
        rc = fits == 0 && len > 0 ? -ENOSPC : (int)fits;
    node_write(file, data, fits, (size_t)position);
    file->modified_ms = kt_epoch_ms();
    return unlock(memory, rc);
}

static int memory_truncate(kt_fs *fs, int fd, int64_t size)
{
    kt_memory_fs *memory = lock(fs);
    int rc = meet_fault(memory, KT_CALL_TRUNCATE);
    if (rc == 0)
        node_resize(file_of(memory, fd), (size_t)size);
    return unlock(memory, rc);
}

static int memory_sync(kt_fs *fs, int fd)
{
    kt_memory_fs *memory = lock(fs);
    const kt_fault *fault = &memory->fault;
    int rc = meet_fault(memory, KT_CALL_SYNC);
    bool killed = fault->lasting && fault->calls == KT_CALL_ANY;
    if (rc == 0)
        node_sync(file_of(memory, fd));
    else if (!killed)
        node_fail_sync(file_of(memory, fd), fault->tear && memory->failures == 1, fault->evict);
    return unlock(memory, rc);
}

static int memory_stat(kt_fs *fs, const char *path, int64_t *size, int64_t *modified_ms)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = reach_existing(memory, KT_CALL_READ, path, &at);
    if (rc == 0 && size)
        *size = (int64_t)at.node->cached.len;
    if (rc == 0 && modified_ms)
        *modified_ms = at.node->modified_ms;
    return unlock(memory, rc);
}

static int memory_rename(kt_fs *fs, const char *from_path, const char *to_path)
{
    kt_memory_fs *memory = lock(fs);
    place from, to;
    int rc = reach_existing(memory, KT_CALL_RENAME, from_path, &from);
    if (rc == 0)
        rc = locate(memory, to_path, &to);
    if (rc == 0 && to.node && to.node->names.count > 0)
        rc = -ENOTEMPTY;
    if (rc != 0)
        return unlock(memory, rc);
    if (from.dir != to.dir)
        node_rename(from.dir, from.name, "", from.node);
    node_rename(to.dir, from.dir == to.dir ? from.name : "", to.name, from.node);
    return unlock(memory, 0);
}

static int memory_remove(kt_fs *fs, const char *path)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = reach_existing(memory, KT_CALL_REMOVE, path, &at);
    if (rc == 0 && at.node->names.count > 0)
        rc = -ENOTEMPTY;
    if (rc == 0)
        node_rename(at.dir, at.name, "", at.node);
    return unlock(memory, rc);
}

static int memory_make_dir(kt_fs *fs, const char *path)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = reach(memory, KT_CALL_MAKE_DIR, path, &at);
    if (rc == 0 && at.node)
        rc = -EEXIST;
    if (rc == 0)
        new_node(memory, &at, true);
    return unlock(memory, rc);
}

static int memory_sync_dir(kt_fs *fs, const char *path)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = reach_existing(memory, KT_CALL_SYNC_DIR, path, &at);
    if (rc == 0 && !at.node->is_dir)
        rc = -ENOTDIR;
    if (rc == 0)
        node_sync(at.node);
    return unlock(memory, rc);
}

static int memory_list(kt_fs *fs, const char *path, kt_fs_entry_fn *visit, void *context)
{
    kt_memory_fs *memory = lock(fs);
    place at;
    int rc = reach_existing(memory, KT_CALL_READ, path, &at);
    if (rc == 0 && !at.node->is_dir)
        rc = -ENOTDIR;
    /* A copy, since `visit` may make calls. Newest first, so that nobody relies on an order. */
    kt_buffer names = {0};
    for (size_t i = rc == 0 ? at.node->names.count : 0; i-- > 0;)
        kt_buffer_append(&names, at.node->names.at[i].name, strlen(at.node->names.at[i].name) + 1);
    unlock(memory, 0);
    for (size_t i = 0; rc == 0 && i < names.len; i += strlen(names.data + i) + 1)
        rc = visit(context, names.data + i) ? 0 : -ECANCELED;
    kt_buffer_free(&names);
    return rc;
}

/* The controls */

kt_memory_fs *kt_memory_fs_new(void)
{
    kt_memory_fs *memory = calloc(1, sizeof *memory);
    if (!memory)
        abort();
    memory->calls = (kt_fs){.open = memory_open,
                            .close = memory_close,
                            .read = memory_read,
                            .write = memory_write,
                            .truncate = memory_truncate,
                            .sync = memory_sync,
                            .stat = memory_stat,
                            .rename = memory_rename,
                            .remove = memory_remove,
                            .make_dir = memory_make_dir,
                            .sync_dir = memory_sync_dir,
                            .list = memory_list};
    pthread_mutex_init(&memory->mutex, NULL);
    memory->root = new_node(memory, NULL, true);
    memory->space = -1;
    return memory;
}

void kt_memory_fs_free(kt_memory_fs *memory)
{
    for (memory_node *node = memory->newest, *older; node; node = older) {
        older = node->older;
        node_free(node);
    }
    pthread_mutex_destroy(&memory->mutex);
    free(memory);
}

kt_fs *kt_memory_fs_calls(kt_memory_fs *memory)
{
    return &memory->calls;
}

void kt_memory_fs_inject(kt_memory_fs *memory, kt_fault fault)
{
    lock(memory)->fault = fault;
    memory->failures = 0;
    unlock(memory, 0);
}

bool kt_memory_fs_has_failed(kt_memory_fs *memory)
{
    return unlock(memory, lock(memory)->failures > 0);
}

void kt_memory_fs_limit_space(kt_memory_fs *memory, int64_t bytes)
{
    lock(memory)->space = bytes;
    unlock(memory, 0);
}

int64_t kt_memory_fs_used_space(kt_memory_fs *memory)
{
    int64_t size = node_tree_size(lock(memory)->root);
    unlock(memory, 0);
    return size;
}

void kt_memory_fs_cut_power(kt_memory_fs *memory, uint64_t seed)
{
    if (lock(memory)->open_files > 0)
        abort();
    uint64_t *choice = seed ? &seed : NULL;
    for (memory_node *node = memory->newest; node; node = node->older)
        node_cut_power(node, choice);
    unlock(memory, 0);
}

int kt_memory_fs_open_files(kt_memory_fs *memory)
{
    return unlock(memory, lock(memory)->open_files);
}

int kt_memory_fs_most_open_files(kt_memory_fs *memory)
{
    return unlock(memory, lock(memory)->most_open_files);
}

bool kt_memory_fs_load(kt_memory_fs *memory, const char *path, kt_buffer *contents)
{
    place at;
    bool found = locate(lock(memory), path, &at) == 0 && at.node;
    kt_buffer_clear(contents);
    if (found && at.node->cached.len > 0)
        kt_buffer_append(contents, at.node->cached.data, at.node->cached.len);
    return unlock(memory, found);
}

void kt_memory_fs_store(kt_memory_fs *memory, const char *path, const void *data, size_t len)
{
    place at;
    if (locate(lock(memory), path, &at) != 0)
        abort();
    memory_node *file = at.node ? at.node : new_node(memory, &at, false);
    node_resize(file, 0);
    node_write(file, data, len, 0);
    node_sync(file);
    node_sync(at.dir);
    unlock(memory, 0);
}
