#include "broker/groups/offset_table.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/search.h"
#include "broker/groups/offset_format.h"

#include <stdlib.h>
#include <string.h>

static bool has_lower_partition(const void *item, const void *key)
{
    return ((const kt_committed *)item)->partition < *(const int32_t *)key;
}

static size_t position_of(const kt_stored_topic *topic, int32_t partition)
{
    return kt_lower_bound(&partition, topic->offsets, topic->count, sizeof *topic->offsets,
                          has_lower_partition);
}

static kt_committed *find_offset(const kt_stored_topic *topic, int32_t partition)
{
    if (!topic)
        return NULL;
    size_t at = position_of(topic, partition);
    return at < topic->count && topic->offsets[at].partition == partition ? &topic->offsets[at]
                                                                          : NULL;
}

const kt_committed *kt_stored_offset(const kt_stored_group *group, const char *topic,
                                     int32_t partition)
{
    return group ? find_offset(kt_name_map_find(&group->topics, topic), partition) : NULL;
}

/* Removing */

static void release_offset(kt_offset_table *table, kt_committed *offset)
{
    table->bytes -= kt_stored_offset_size(offset);
    free((void *)offset->metadata);
}

void kt_offset_table_drop_topic(kt_offset_table *table, kt_stored_group *group,
                                kt_stored_topic *topic)
{
    kt_name_map_remove(&group->topics, topic->name);
    for (size_t i = 0; i < topic->count; i++)
        release_offset(table, &topic->offsets[i]);
    table->bytes -= kt_stored_topic_size(topic->name);
    free(topic->offsets);
    free(topic->name);
    free(topic);
}

static void drop_group(kt_offset_table *table, kt_stored_group *group)
{
    kt_name_map_remove(&table->groups, group->name);
    for (size_t i = group->topics.count; i-- > 0;)
        kt_offset_table_drop_topic(table, group, group->topics.items[i]);
    table->bytes -= kt_stored_group_size(group->name) + group->membership.len;
    kt_name_map_free(&group->topics);
    free((void *)group->membership.data);
    free(group->name);
    free(group);
}

void kt_offset_table_free(kt_offset_table *table)
{
    for (size_t i = table->groups.count; i-- > 0;)
        drop_group(table, table->groups.items[i]);
    kt_name_map_free(&table->groups);
}

/* Applying. Each entry's function returns false when out of memory. */

typedef struct {
    kt_offset_table *table;
    kt_reader in;
    kt_arena arena;
    kt_stored_group *group; /* NULL once deleted */
    const char *topic;
    kt_uuid topic_id;
} replay;

/* Adds a zeroed item of `size` bytes, but for its name. */
static void *add_named(kt_name_map *map, const char *name, size_t size)
{
    char **item = calloc(1, size);
    if (item && (*item = strdup(name)) && kt_name_map_add(map, item))
        return item;
    if (item)
        free(*item);
    free(item);
    return NULL;
}

static void select_topic(replay *r)
{
    r->topic = kt_read_string(&r->in, &r->arena, "topic");
    r->topic_id = kt_read_uuid(&r->in, "topic id");
    if (r->in.failed || !r->topic)
        return;
    kt_stored_topic *held = kt_name_map_find(&r->group->topics, r->topic);
    if (held && memcmp(&held->id, &r->topic_id, sizeof held->id) != 0)
        kt_offset_table_drop_topic(r->table, r->group, held); /* an earlier topic of that name */
}

static int32_t read_partition(replay *r)
{
    if (!r->topic)
        kt_reader_fail(&r->in, "partition", "has no topic");
    return kt_read_i32(&r->in, "partition");
}

/* Where the partition's offset goes; any earlier one has been released. */
static kt_committed *make_slot(replay *r, int32_t partition)
{
    kt_stored_topic *topic = kt_name_map_find(&r->group->topics, r->topic);
    kt_committed *slot = find_offset(topic, partition);
    if (slot) {
        release_offset(r->table, slot);
        return slot;
    }
    if (!topic) {
        if (!(topic = add_named(&r->group->topics, r->topic, sizeof *topic)))
            return NULL;
        topic->id = r->topic_id;
        r->table->bytes += kt_stored_topic_size(r->topic);
    }
    if (!kt_array_reserve(&topic->offsets, &topic->capacity, topic->count + 1, sizeof *slot)) {
        if (topic->count == 0)
            kt_offset_table_drop_topic(r->table, r->group, topic);
        return NULL;
    }
    size_t at = position_of(topic, partition);
    memmove(topic->offsets + at + 1, topic->offsets + at, (topic->count - at) * sizeof *slot);
    topic->count++;
    return &topic->offsets[at];
}

static bool apply_commit(replay *r)
{
    kt_committed offset = {.partition = read_partition(r)};
    offset.offset = kt_read_i64(&r->in, "offset");
    offset.leader_epoch = kt_read_i32(&r->in, "leader epoch");
    offset.committed_at = kt_read_i64(&r->in, "commit time");
    offset.expires_at = kt_read_i64(&r->in, "expiry time");
    const char *metadata = kt_read_string(&r->in, &r->arena, "metadata");
    if (r->in.failed)
        return true;

    char *copy = NULL;
    if (metadata && metadata[0] && !(copy = strdup(metadata)))
        return false;
    kt_committed *slot = make_slot(r, offset.partition);
    if (!slot) {
        free(copy);
        return false;
    }
    *slot = offset;
    slot->metadata = copy;
    r->table->bytes += kt_stored_offset_size(slot);
    return true;
}

static void apply_forget(replay *r)
{
    int32_t partition = read_partition(r);
    kt_stored_topic *topic = r->in.failed ? NULL : kt_name_map_find(&r->group->topics, r->topic);
    kt_committed *offset = find_offset(topic, partition);
    if (!offset)
        return;
    release_offset(r->table, offset);
    topic->count--;
    memmove(offset, offset + 1, (size_t)(topic->offsets + topic->count - offset) * sizeof *offset);
    if (topic->count == 0)
        kt_offset_table_drop_topic(r->table, r->group, topic);
}

static bool apply_membership(replay *r)
{
    kt_bytes saved = kt_read_bytes(&r->in, "membership");
    if (r->in.failed || saved.len == 0)
        return true;
    void *copy = malloc(saved.len);
    if (!copy)
        return false;
    r->table->bytes = r->table->bytes - r->group->membership.len + saved.len;
    free((void *)r->group->membership.data);
    r->group->membership = (kt_bytes){memcpy(copy, saved.data, saved.len), saved.len};
    return true;
}

static bool apply_entry(replay *r)
{
    switch (kt_read_i8(&r->in, "entry type")) {
    case KT_CHANGE_TOPIC:
        select_topic(r);
        return true;
    case KT_CHANGE_COMMIT:
        return apply_commit(r);
    case KT_CHANGE_FORGET:
        apply_forget(r);
        return true;
    case KT_CHANGE_MEMBERSHIP:
        return apply_membership(r);
    case KT_CHANGE_DELETE_GROUP:
        drop_group(r->table, r->group);
        r->group = NULL;
        return true;
    default:
        kt_reader_fail(&r->in, "entry type", "is unknown");
        return true;
    }
}

static kt_status apply_change(replay *r, kt_error *err)
{
    int16_t version = kt_read_i16(&r->in, "version");
    if (!r->in.failed && version != KT_CHANGE_VERSION)
        return kt_fail(err, KT_EUNSUPPORTED,
                       "a record has format version %d, and this kt-broker reads version %d; "
                       "run the newer kt-broker that wrote it",
                       version, KT_CHANGE_VERSION);
    const char *name = kt_read_string(&r->in, &r->arena, "group");
    if (!name) {
        kt_reader_fail(&r->in, "group", "is null");
        return kt_reader_check(&r->in, err);
    }
    if (!(r->group = kt_name_map_find(&r->table->groups, name))) {
        if (!(r->group = add_named(&r->table->groups, name, sizeof *r->group)))
            return kt_fail_nomem(err);
        r->table->bytes += kt_stored_group_size(name);
    }
    while (r->group && r->in.left > 0 && !r->in.failed)
        if (!apply_entry(r))
            return kt_fail_nomem(err);
    return kt_reader_check(&r->in, err);
}

kt_status kt_offset_table_apply(kt_offset_table *table, kt_bytes change, kt_error *err)
{
    replay r = {.table = table, .in = kt_reader_of(change.data, change.len)};
    kt_status rc = apply_change(&r, err);
    kt_arena_free(&r.arena);
    return rc;
}
