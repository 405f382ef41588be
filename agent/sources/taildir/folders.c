#include "agent/sources/taildir/folders.h"

#include "base/error.h"
#include "base/search.h"
#include "regex/regex.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    char *folder; /* absolute, ending in a slash */
    size_t first; /* the first group with this folder, which lists it for all */
    kt_regex *names;
    bool failing; /* and reported */
} group;

struct kt_folders {
    const kt_logger *logger;
    group *groups;
    size_t count, capacity;
    const char *hidden;
    int inotify;
    bool watching; /* inotify has been asked for */
};

static bool facts_at(int dir, const char *name, int flags, kt_file_facts *out)
{
    struct statx st;
    if (statx(dir, name, flags, STATX_BASIC_STATS | STATX_BTIME, &st) != 0)
        return false;
    if (!S_ISREG(st.stx_mode)) {
        errno = ENOENT;
        return false;
    }
    /* Unsigned, as a file may claim any date. */
    uint64_t born = (uint64_t)st.stx_btime.tv_sec * 1000000000 + st.stx_btime.tv_nsec;
    uint64_t modified = (uint64_t)st.stx_mtime.tv_sec * 1000000000 + st.stx_mtime.tv_nsec;
    *out = (kt_file_facts){
        .device = (uint64_t)st.stx_dev_major << 32 | st.stx_dev_minor,
        .inode = st.stx_ino,
        .born_ns = st.stx_mask & STATX_BTIME ? (int64_t)born : 0,
        .modified_ns = (int64_t)modified,
        .size = (int64_t)st.stx_size,
    };
    return true;
}

bool kt_file_facts_of(int fd, kt_file_facts *out)
{
    return facts_at(fd, "", AT_EMPTY_PATH, out);
}

char *kt_absolute_path(kt_span path)
{
    char here[PATH_MAX];
    kt_buffer out = {0};
    if (path.len == 0 || path.at[0] != '/') {
        if (!getcwd(here, sizeof here))
            return NULL;
        kt_buffer_printf(&out, "%s%s", here, here[1] ? "/" : "");
    }
    kt_buffer_append(&out, path.at, path.len);
    char *text = out.failed ? NULL : kt_span_dup((kt_span){out.data, out.len});
    kt_buffer_free(&out);
    return text;
}

kt_status kt_folders_new(const kt_logger *logger, kt_folders **out, kt_error *err)
{
    kt_folders *folders = *out = malloc(sizeof *folders);
    if (!folders)
        return kt_fail_nomem(err);
    *folders = (kt_folders){.logger = logger, .inotify = -1};
    return KT_OK;
}

void kt_folders_free(kt_folders *folders)
{
    if (!folders)
        return;
    for (size_t i = 0; i < folders->count; i++) {
        free(folders->groups[i].folder);
        kt_regex_free(folders->groups[i].names);
    }
    if (folders->inotify >= 0)
        close(folders->inotify);
    free(folders->groups);
    free(folders);
}

kt_status kt_folders_add(kt_folders *folders, const char *pattern, kt_error *err)
{
    if (!kt_array_reserve(&folders->groups, &folders->capacity, folders->count + 1, sizeof(group)))
        return kt_fail_nomem(err);
    const char *slash = strrchr(pattern, '/');
    const char *names = slash ? slash + 1 : pattern;
    char *folder = kt_absolute_path((kt_span){pattern, (size_t)(names - pattern)});
    if (!folder)
        return kt_fail_errno(err, errno, "find the folder of %s", KT_SHOW(pattern));
    group *added = &folders->groups[folders->count++];
    added->folder = folder;
    while (strcmp(folders->groups[added->first].folder, folder) != 0)
        added->first++;

    if (!*names)
        return kt_fail(err, KT_EINVAL, "%s names no files: end it with a pattern such as .*",
                       KT_SHOW(pattern));
    if (access(folder, R_OK | X_OK) != 0)
        return kt_fail_errno(err, errno, "the folder %s must exist, and cannot be a pattern",
                             KT_SHOW(folder));
    return kt_regex_compile(names, &added->names, err);
}

void kt_folders_hide(kt_folders *folders, const char *position_file)
{
    folders->hidden = position_file;
}

int kt_folders_fd(const kt_folders *folders)
{
    return folders->inotify;
}

bool kt_folders_have_changed(const kt_folders *folders)
{
    return poll(&(struct pollfd){.fd = folders->inotify, .events = POLLIN}, 1, 0) != 0;
}

/* By name alone, as the same folder can be spelled in many ways. */
static bool is_hidden(const kt_folders *folders, const char *name)
{
    const char *own = folders->hidden ? strrchr(folders->hidden, '/') + 1 : NULL;
    if (!own || !kt_starts_with(name, own))
        return false;
    const char *rest = name + strlen(own);
    return !*rest || strcmp(rest, ".kt") == 0 || strcmp(rest, ".tmp") == 0;
}

static int group_of(const kt_folders *folders, size_t first, const char *name)
{
    for (size_t i = first; i < folders->count; i++)
        if (folders->groups[i].first == first &&
            kt_regex_matches(folders->groups[i].names, name, false, folders->logger))
            return (int)i;
    return KT_NO_GROUP;
}

int kt_folders_match(const kt_folders *folders, const char *path)
{
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->groups[i].folder;
        if (kt_starts_with(path, folder) && !strchr(path + strlen(folder), '/'))
            return group_of(folders, i, path + strlen(folder));
    }
    return KT_NO_GROUP;
}

/* Returns an errno. */
static int list_entries(const kt_folders *folders, size_t first, DIR *dir, kt_listing *listing)
{
    int failure = 0;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(dir);
        if (!entry)
            return errno ? errno : failure;
        if (entry->d_type == DT_DIR || is_hidden(folders, entry->d_name))
            continue;
        kt_listed item = {.path_at = listing->paths.len,
                          .group = group_of(folders, first, entry->d_name)};
        if (!facts_at(dirfd(dir), entry->d_name, 0, &item.facts)) {
            if (errno != ENOENT && item.group != KT_NO_GROUP)
                failure = errno;
            continue;
        }
        kt_buffer_puts(&listing->paths, folders->groups[first].folder);
        kt_buffer_append(&listing->paths, entry->d_name, strlen(entry->d_name) + 1);
        if (listing->paths.failed ||
            !kt_array_reserve(&listing->items, &listing->capacity, listing->count + 1, sizeof item))
            return ENOMEM;
        listing->items[listing->count++] = item;
    }
}

static int list_folder(kt_folders *folders, size_t first, kt_listing *listing)
{
    group *own = &folders->groups[first];
    /* Each time, as the folder may have been replaced. Without a watch, polling finds changes. */
    if (folders->inotify >= 0)
        inotify_add_watch(folders->inotify, own->folder, IN_MODIFY | IN_CREATE | IN_MOVE);
    DIR *dir = opendir(own->folder);
    int failure = dir ? list_entries(folders, first, dir, listing) : errno;
    if (dir)
        closedir(dir);
    if (failure && !own->failing) {
        kt_error err;
        kt_fail_errno(&err, failure, "list %s", KT_SHOW(own->folder));
        kt_log(folders->logger, KT_LOG_WARNING, "%s; still trying", err.message);
    }
    own->failing = failure != 0;
    listing->partial |= own->failing;
    return failure;
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* Of several links to a file, one that matches comes first. */
static int by_inode(const void *left, const void *right)
{
    const kt_listed *a = left, *b = right;
    if (a->facts.inode != b->facts.inode)
        return ORDER(a->facts.inode, b->facts.inode);
    if (a->facts.device != b->facts.device)
        return ORDER(a->facts.device, b->facts.device);
    if (a->group != b->group)
        return ORDER((unsigned)a->group, (unsigned)b->group);
    return ORDER(a->path_at, b->path_at);
}

static void sort_and_merge_links(kt_listing *listing)
{
    if (listing->count == 0)
        return;
    qsort(listing->items, listing->count, sizeof *listing->items, by_inode);
    size_t kept = 1;
    for (size_t i = 1; i < listing->count; i++) {
        const kt_file_facts *last = &listing->items[kept - 1].facts;
        const kt_file_facts *next = &listing->items[i].facts;
        if (next->inode != last->inode || next->device != last->device)
            listing->items[kept++] = listing->items[i];
    }
    listing->count = kept;
}

static void clear_notices(kt_folders *folders)
{
    if (!folders->watching)
        folders->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    folders->watching = true;
    char notices[16384];
    for (int i = 0; i < 64 && folders->inotify >= 0; i++)
        if (read(folders->inotify, notices, sizeof notices) < (ssize_t)sizeof notices / 2)
            break;
}

kt_status kt_folders_list(kt_folders *folders, kt_listing *listing, kt_error *err)
{
    clear_notices(folders);
    listing->count = 0;
    listing->partial = false;
    kt_buffer_clear(&listing->paths);
    for (size_t i = 0; i < folders->count; i++)
        if (folders->groups[i].first == i && list_folder(folders, i, listing) == ENOMEM)
            return kt_fail_nomem(err);
    sort_and_merge_links(listing);
    return KT_OK;
}

static bool has_lower_inode(const void *item, const void *key)
{
    return ((const kt_listed *)item)->facts.inode < *(const uint64_t *)key;
}

size_t kt_listing_seek(const kt_listing *listing, uint64_t inode)
{
    return kt_lower_bound(&inode, listing->items, listing->count, sizeof *listing->items,
                          has_lower_inode);
}

void kt_listing_free(kt_listing *listing)
{
    free(listing->items);
    kt_buffer_free(&listing->paths);
}
