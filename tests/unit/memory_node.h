/* The files and folders behind memory_fs.h, each as the page cache has it and as the disk does. */
#pragma once

#include "base/buffer.h"

#include <stdint.h>

#define NODE_PAGE 64 /* small, so that small tests span many */
#define NODE_NAME_MAX 256

typedef struct memory_node memory_node;

typedef struct {
    char name[NODE_NAME_MAX];
    memory_node *node;
} node_entry;

typedef struct {
    node_entry *at;
    size_t count, capacity;
} node_entries;

/* Atomic. `from` is empty for a new name, and `to` for a removal. */
typedef struct {
    char from[NODE_NAME_MAX];
    char to[NODE_NAME_MAX];
    memory_node *node;
} node_change;

struct memory_node {
    memory_node *older; /* chains every node that was ever made */
    bool is_dir;
    int64_t modified_ms;

    kt_buffer cached, stored;
    kt_buffer dirty; /* a flag for each cached page */

    node_entries names, stored_names;
    node_change *changes; /* since the last sync */
    size_t change_count, change_capacity;
};

void node_free(memory_node *node);

void node_resize(memory_node *file, size_t size);
void node_write(memory_node *file, const void *data, size_t len, size_t position);
void node_sync(memory_node *node);
void node_fail_sync(memory_node *file, bool store_half, bool evict);

memory_node *node_find(const memory_node *dir, const char *name);
void node_rename(memory_node *dir, const char *from, const char *to, memory_node *node);
int64_t node_tree_size(const memory_node *node);

/* `seed` is NULL to lose everything. */
void node_cut_power(memory_node *node, uint64_t *seed);
