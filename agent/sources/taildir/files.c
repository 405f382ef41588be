/*
 * The table of files. One is known by its inode and birth time, never by its name. A listing can
 * miss a file that is being renamed, so one absence proves nothing.
 */
#include "agent/sources/taildir/tail.h"
#include "base/clock.h"
#include "base/error.h"
#include "protocol/crc32c.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    MISSES_TO_FORGET = 3
};

static uint32_t crc_of(const char *text)
{
    return kt_crc32c(0, text, strlen(text));
}

kt_tail_file *kt_tail_restore(kt_tail *tail, kt_tally_slot *slot, kt_tally_owner owner)
{
    if (!kt_array_reserve(&tail->files, &tail->file_capacity, tail->file_count + 1,
                          sizeof(kt_tail_file *)))
        return NULL;
    kt_tail_file *file = malloc(sizeof *file);
    if (!file)
        return NULL;
    *file = (kt_tail_file){
        .slot = slot,
        .owner = owner,
        .facts = {.inode = owner.inode, .born_ns = owner.born_ns},
        .group = KT_NO_GROUP,
        .fd = -1,
        .read = kt_tally_settled(slot),
        .active_ms = kt_now_ms(),
        .unread = true,
    };
    file->fresh = kt_tail_fingerprint(file).pos == 0;
    for (size_t i = 0; i < tail->group_count; i++)
        if (tail->groups[i].name_crc == owner.group)
            file->group = (int)i;
    return tail->files[tail->file_count++] = file;
}

kt_tail_file *kt_tail_follow(kt_tail *tail, kt_listed *item, kt_mark from)
{
    kt_tally_owner owner = {.inode = item->facts.inode, .born_ns = item->facts.born_ns};
    if (item->group != KT_NO_GROUP) {
        owner.group = tail->groups[item->group].name_crc;
        owner.path = crc_of(kt_listed_path(&tail->listing, item));
    }
    kt_tally_slot *slot = kt_tally_add(tail->tally, owner, from);
    kt_tail_file *file = slot ? kt_tail_restore(tail, slot, owner) : NULL;
    if (slot && !file)
        kt_tally_drop(slot);
    return file && kt_tail_bind(tail, file, item) ? file : NULL;
}

static void observe(kt_tail_file *file, const kt_file_facts *facts)
{
    if (facts->size != file->facts.size || facts->modified_ns != file->facts.modified_ns) {
        file->unread = true;
        file->active_ms = kt_now_ms();
    }
    file->facts = *facts;
}

bool kt_tail_bind(kt_tail *tail, kt_tail_file *file, kt_listed *item)
{
    const char *path = kt_listed_path(&tail->listing, item);
    bool moved = !file->path || strcmp(file->path, path) != 0;
    if (moved) {
        char *copy = strdup(path);
        if (!copy)
            return false;
        free(file->path);
        file->path = copy;
        file->active_ms = kt_now_ms();
    }
    item->owner = file;
    file->misses = 0;
    file->matches = item->group != KT_NO_GROUP;
    observe(file, &item->facts);
    if (!moved)
        return true;

    file->owner.inode = item->facts.inode;
    file->owner.born_ns = item->facts.born_ns;
    if (file->matches) {
        file->group = item->group;
        file->owner.group = tail->groups[item->group].name_crc;
        file->owner.path = crc_of(path);
    }
    kt_tally_assign(file->slot, file->owner);
    return true;
}

static kt_listed *find_listed(const kt_tail *tail, const kt_tail_file *file)
{
    const kt_listing *listing = &tail->listing;
    for (size_t i = kt_listing_seek(listing, file->facts.inode);
         i < listing->count && listing->items[i].facts.inode == file->facts.inode; i++)
        if (!listing->items[i].owner && kt_is_same_file(&file->facts, &listing->items[i].facts))
            return &listing->items[i];
    return NULL;
}

/* A saved file that no longer matches because the configuration changed, not its name. */
static bool is_deselected(const kt_tail *tail, const kt_tail_file *file, const kt_listed *item)
{
    return !file->path && item->group == KT_NO_GROUP &&
           (file->group == KT_NO_GROUP ||
            file->owner.path == crc_of(kt_listed_path(&tail->listing, item)));
}

static bool locate(kt_tail *tail, kt_tail_file *file)
{
    kt_listed *item = find_listed(tail, file);
    if (item && is_deselected(tail, file, item)) {
        file->retired = true;
        return true;
    }
    if (item)
        return kt_tail_bind(tail, file, item);

    kt_file_facts facts;
    file->matches = false;
    if (file->misses < MISSES_TO_FORGET)
        file->misses++;
    if (file->fd >= 0 && kt_file_facts_of(file->fd, &facts))
        observe(file, &facts);
    return true;
}

/* A file that has left the pattern is followed until it is idle and has been delivered. */
static void retire_if_over(kt_tail *tail, kt_tail_file *file)
{
    if (file->matches || file->retired || tail->listing.partial ||
        kt_now_ms() - file->active_ms < tail->conf->idle_timeout_ms ||
        (file->misses > 0 && file->misses < MISSES_TO_FORGET))
        return;
    int64_t left = file->facts.size - file->read.pos;
    bool reachable = file->fd >= 0 || file->misses == 0;
    /* Even out of reach it waits for its lines in memory: a stop may yet drop them. */
    if (left > 0 ? reachable : kt_tally_settled(file->slot).pos != file->read.pos)
        return;
    if (file->path && left > 0)
        kt_log(&tail->context->logger, KT_LOG_WARNING, "%s went away with %lld bytes unread",
               KT_SHOW(file->path), (long long)left);
    else if (!file->path && file->group != KT_NO_GROUP)
        kt_log(&tail->context->logger, KT_LOG_WARNING,
               "the file with inode %llu went away while the agent was stopped: whatever followed "
               "byte %lld is gone",
               (unsigned long long)file->facts.inode, (long long)file->read.pos);
    file->retired = true;
}

static void free_file(kt_tail *tail, kt_tail_file *file)
{
    kt_tail_close(tail, file);
    free(file->path);
    free(file);
}

static void remove_retired(kt_tail *tail)
{
    size_t kept = 0;
    for (size_t i = 0; i < tail->file_count; i++) {
        kt_tail_file *file = tail->files[i];
        if (file->retired) {
            if (kt_tail_is_deleted_under_a_writer(file))
                kt_log(&tail->context->logger, KT_LOG_WARNING,
                       "%s is deleted but still open for writing; what is added will not be read, "
                       "so make its writer reopen it",
                       KT_SHOW(file->path));
            kt_tally_drop(file->slot);
            free_file(tail, file);
        } else {
            tail->files[kept++] = file;
        }
    }
    tail->file_count = kept;
}

/* Within one tick of the file system's clock, a rotated file comes before its successor. */
static int by_age(const void *left, const void *right)
{
    const kt_tail_file *a = *(kt_tail_file *const *)left, *b = *(kt_tail_file *const *)right;
    if (a->facts.modified_ns != b->facts.modified_ns)
        return a->facts.modified_ns < b->facts.modified_ns ? -1 : 1;
    if ((a->read.pos > 0) != (b->read.pos > 0))
        return a->read.pos > 0 ? -1 : 1;
    return strcmp(a->path ? a->path : "", b->path ? b->path : "");
}

static bool reconcile(kt_tail *tail)
{
    for (size_t i = 0; i < tail->file_count; i++)
        if (!locate(tail, tail->files[i]))
            return false;
    for (size_t i = 0; i < tail->file_count; i++) {
        kt_tail_file *file = tail->files[i];
        if (file->replaced && !kt_tail_find_copy(tail, file))
            return false;
    }
    for (size_t i = 0; i < tail->file_count; i++)
        retire_if_over(tail, tail->files[i]);
    /* Before any slot is added, so that the tally never holds two for one inode. */
    remove_retired(tail);
    for (size_t i = 0; i < tail->listing.count; i++) {
        kt_listed *item = &tail->listing.items[i];
        if (!item->owner && item->group != KT_NO_GROUP && !kt_tail_follow(tail, item, (kt_mark){0}))
            return false;
    }
    return true;
}

kt_status kt_tail_scan(kt_tail *tail, kt_error *err)
{
    struct timespec began;
    clock_gettime(CLOCK_REALTIME_COARSE, &began);
    kt_status rc = kt_folders_list(tail->folders, &tail->listing, err);
    if (rc != KT_OK)
        return rc;
    if (!reconcile(tail))
        return kt_fail_nomem(err);
    if (!tail->listing.partial)
        tail->listed_ns = (int64_t)began.tv_sec * 1000000000 + began.tv_nsec;
    kt_tail_vet_fresh(tail);
    if (tail->file_count > 1)
        qsort(tail->files, tail->file_count, sizeof(kt_tail_file *), by_age);
    return KT_OK;
}

/* Whether nothing more can come of it, and all that came has been delivered. */
static bool is_spent(kt_tail_file *file)
{
    struct stat st = {.st_size = file->facts.size};
    bool gone = file->fd >= 0 ? fstat(file->fd, &st) == 0 && st.st_nlink == 0
                              : file->misses >= MISSES_TO_FORGET;
    return gone && file->path && !file->replaced && kt_tally_settled(file->slot).pos == st.st_size;
}

static bool any_may_be_gone(const kt_tail *tail)
{
    for (size_t i = 0; i < tail->file_count; i++) {
        const kt_tail_file *file = tail->files[i];
        if (file->fd < 0 && file->path && file->misses < MISSES_TO_FORGET &&
            access(file->path, F_OK) != 0)
            return true;
    }
    return false;
}

void kt_tail_forget_spent(kt_tail *tail)
{
    /* After a change that the source has not seen, a closed file may have grown before it went. */
    bool sizes_hold = !kt_folders_have_changed(tail->folders);
    for (int i = 0; sizes_hold && i < MISSES_TO_FORGET && any_may_be_gone(tail); i++)
        if (kt_tail_scan(tail, NULL) != KT_OK)
            return;
    for (size_t i = 0; i < tail->file_count && !tail->listing.partial; i++) {
        kt_tail_file *file = tail->files[i];
        if (!is_spent(file))
            continue;
        kt_log(&tail->context->logger, KT_LOG_INFO, "%s is gone, and was delivered to its end",
               KT_SHOW(file->path));
        file->retired = true;
    }
    remove_retired(tail);
}

void kt_tail_free_files(kt_tail *tail)
{
    for (size_t i = 0; i < tail->file_count; i++)
        free_file(tail, tail->files[i]);
    free(tail->files);
}
