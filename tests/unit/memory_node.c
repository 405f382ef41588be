#include "memory_node.h"

#include "seeded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void node_free(memory_node *node)
{
    kt_buffer_free(&node->cached);
    kt_buffer_free(&node->stored);
    kt_buffer_free(&node->dirty);
    free(node->names.at);
    free(node->stored_names.at);
    free(node->changes);
    free(node);
}

/* Files */

static void resize(kt_buffer *bytes, size_t size)
{
    if (size > bytes->len) {
        char *added = kt_buffer_reserve(bytes, size - bytes->len);
        if (!added)
            abort();
        memset(added, 0, size - bytes->len);
    }
    bytes->len = size;
}

static size_t pages_in(size_t size)
{
    return (size + NODE_PAGE - 1) / NODE_PAGE;
}

static void mark_dirty(memory_node *file, size_t from, size_t to)
{
    for (size_t page = from / NODE_PAGE; from < to && page < pages_in(to); page++)
        file->dirty.data[page] = true;
}

void node_resize(memory_node *file, size_t size)
{
    size_t old_size = file->cached.len;
    resize(&file->cached, size);
    resize(&file->dirty, pages_in(size));
    mark_dirty(file, old_size, size);
}

void node_write(memory_node *file, const void *data, size_t len, size_t position)
{
    if (len == 0)
        return;
    if (position + len > file->cached.len)
        node_resize(file, position + len);
    memcpy(file->cached.data + position, data, len);
    mark_dirty(file, position, position + len);
}

/* As far as `to` goes; where `from` has ended, that is zeros. */
static void copy_page(kt_buffer *to, const kt_buffer *from, size_t page)
{
    for (size_t at = page * NODE_PAGE; at < (page + 1) * NODE_PAGE && at < to->len; at++)
        to->data[at] = at < from->len ? from->data[at] : '\0';
}

static void sync_file(memory_node *file)
{
    resize(&file->stored, file->cached.len);
    for (size_t page = 0; page < file->dirty.len; page++) {
        if (file->dirty.data[page])
            copy_page(&file->stored, &file->cached, page);
        file->dirty.data[page] = false;
    }
}

void node_fail_sync(memory_node *file, bool store_half, bool evict)
{
    if (store_half && file->stored.len < file->cached.len)
        resize(&file->stored, file->cached.len);
    for (size_t page = 0; page < file->dirty.len; page++) {
        if (!file->dirty.data[page])
            continue;
        file->dirty.data[page] = false;
        if (store_half && page % 2)
            copy_page(&file->stored, &file->cached, page);
        else if (evict)
            copy_page(&file->cached, &file->stored, page);
    }
}

static bool survives(uint64_t *seed)
{
    return seed && random_below(seed, 3) > 0;
}

static void cut_file(memory_node *file, uint64_t *seed)
{
    size_t stored = file->stored.len, cached = file->cached.len;
    if (survives(seed))
        resize(&file->stored, cached);
    else if (cached > stored && survives(seed))
        resize(&file->stored, stored + random_bits(seed) % (cached - stored));
    for (size_t page = 0; page < file->dirty.len; page++)
        if (file->dirty.data[page] && survives(seed))
            copy_page(&file->stored, &file->cached, page);

    node_resize(file, 0);
    node_write(file, file->stored.data, file->stored.len, 0);
    sync_file(file);
}

/* Folders */

static node_entry *find_entry(const node_entries *entries, const char *name)
{
    for (size_t i = 0; i < entries->count; i++)
        if (strcmp(entries->at[i].name, name) == 0)
            return &entries->at[i];
    return NULL;
}

memory_node *node_find(const memory_node *dir, const char *name)
{
    const node_entry *entry = find_entry(&dir->names, name);
    return entry ? entry->node : NULL;
}

static void put_entry(node_entries *entries, const char *name, memory_node *node)
{
    node_entry *entry = find_entry(entries, name);
    if (!entry) {
        if (!kt_array_reserve(&entries->at, &entries->capacity, entries->count + 1, sizeof *entry))
            abort();
        entry = &entries->at[entries->count++];
        (void)snprintf(entry->name, sizeof entry->name, "%s", name);
    }
    entry->node = node;
}

static void apply(node_entries *entries, const node_change *change)
{
    node_entry *old = find_entry(entries, change->from);
    if (old && old->node == change->node)
        memmove(old, &entries->at[--entries->count], sizeof *old);
    if (change->to[0])
        put_entry(entries, change->to, change->node);
}

void node_rename(memory_node *dir, const char *from, const char *to, memory_node *node)
{
    if (!kt_array_reserve(&dir->changes, &dir->change_capacity, dir->change_count + 1,
                          sizeof *dir->changes))
        abort();
    node_change *change = &dir->changes[dir->change_count++];
    (void)snprintf(change->from, sizeof change->from, "%s", from);
    (void)snprintf(change->to, sizeof change->to, "%s", to);
    change->node = node;
    apply(&dir->names, change);
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a test's folders */
int64_t node_tree_size(const memory_node *node)
{
    int64_t size = (int64_t)node->cached.len;
    for (size_t i = 0; i < node->names.count; i++)
        size += node_tree_size(node->names.at[i].node);
    return size;
}

static void sync_dir(memory_node *dir)
{
    for (size_t i = 0; i < dir->change_count; i++)
        apply(&dir->stored_names, &dir->changes[i]);
    dir->change_count = 0;
}

/* A file has one name, so a rename that survives brings along those that led up to it. */
static void apply_late(node_entries *entries, const node_change *change)
{
    for (size_t i = entries->count; i-- > 0;)
        if (entries->at[i].node == change->node)
            memmove(&entries->at[i], &entries->at[--entries->count], sizeof *entries->at);
    apply(entries, change);
}

static void cut_dir(memory_node *dir, uint64_t *seed)
{
    for (size_t i = 0; i < dir->change_count; i++)
        if (survives(seed))
            apply_late(&dir->stored_names, &dir->changes[i]);
    dir->change_count = 0;
    dir->names.count = 0;
    for (size_t i = 0; i < dir->stored_names.count; i++)
        put_entry(&dir->names, dir->stored_names.at[i].name, dir->stored_names.at[i].node);
}

void node_sync(memory_node *node)
{
    if (node->is_dir)
        sync_dir(node);
    else
        sync_file(node);
}

void node_cut_power(memory_node *node, uint64_t *seed)
{
    if (node->is_dir)
        cut_dir(node, seed);
    else
        cut_file(node, seed);
}
