/* The folders of the file groups: what is in them, and word of when that may have changed. */
#pragma once

#include "base/log.h"
#include "base/prop_table.h"

#define KT_NO_GROUP (-1)

typedef struct {
    uint64_t device, inode;
    int64_t born_ns; /* 0 where the file system does not say */
    int64_t modified_ns;
    int64_t size;
} kt_file_facts;

/* False, with errno, unless `fd` is a regular file. */
bool kt_file_facts_of(int fd, kt_file_facts *out);

static inline bool kt_is_same_file(const kt_file_facts *known, const kt_file_facts *found)
{
    return known->inode == found->inode && known->born_ns == found->born_ns &&
           (known->device == 0 || known->device == found->device);
}

typedef struct {
    kt_file_facts facts;
    size_t path_at;
    int group;                  /* the first whose pattern it matches, or KT_NO_GROUP */
    struct kt_tail_file *owner; /* the caller's; starts NULL */
} kt_listed;

/* Each regular file once, matching or not, in the order of inodes. Starts zeroed. */
typedef struct {
    kt_listed *items;
    size_t count, capacity;
    kt_buffer paths;
    bool partial; /* something could not be read, so absence proves nothing */
} kt_listing;

static inline const char *kt_listed_path(const kt_listing *listing, const kt_listed *item)
{
    return listing->paths.data + item->path_at;
}

/* The index of the first item whose inode is not lower. */
size_t kt_listing_seek(const kt_listing *listing, uint64_t inode);
void kt_listing_free(kt_listing *listing);

typedef struct kt_folders kt_folders;

kt_status kt_folders_new(const kt_logger *logger, kt_folders **out, kt_error *err);
void kt_folders_free(kt_folders *folders); /* accepts NULL */

/* Adds the next group, counting from 0: an existing folder, a slash, and a pattern for names. */
kt_status kt_folders_add(kt_folders *folders, const char *pattern, kt_error *err);

/* The first group that a file at `path` would be in, or KT_NO_GROUP. */
int kt_folders_match(const kt_folders *folders, const char *path);

/* Leaves the position file and its companions out of listings. The path is borrowed. */
void kt_folders_hide(kt_folders *folders, const char *position_file);

/* Replaces the listing's contents. It fails only for lack of memory. */
kt_status kt_folders_list(kt_folders *folders, kt_listing *listing, kt_error *err);

/* Readable after a change since the last listing began, where the kernel sees it; or -1. */
int kt_folders_fd(const kt_folders *folders);

/* Whether that is readable. A deletion alone does not count. */
bool kt_folders_have_changed(const kt_folders *folders);

/* From malloc: the path from the root, with links left as they are. NULL on failure. */
char *kt_absolute_path(kt_span path);
