/* Writing a change, and reckoning how much it will add to the table. */
#include "broker/groups/offset_format.h"

void kt_change_begin(kt_change *change, const kt_offset_table *table, const char *group)
{
    *change = (kt_change){.group = kt_name_map_find(&table->groups, group)};
    if (!change->group)
        change->growth = kt_stored_group_size(group);
    kt_write_i16(&change->out, KT_CHANGE_VERSION);
    kt_write_string(&change->out, group);
}

static void begin_entry(kt_change *change, int8_t type)
{
    kt_write_i8(&change->out, type);
    change->entries++;
}

static void name_topic(kt_change *change, const char *topic, kt_uuid id)
{
    if (change->topic && strcmp(change->topic, topic) == 0)
        return;
    change->topic = topic;
    if (!change->group || !kt_name_map_find(&change->group->topics, topic))
        change->growth += kt_stored_topic_size(topic);
    begin_entry(change, KT_CHANGE_TOPIC);
    kt_write_string(&change->out, topic);
    kt_write_uuid(&change->out, id);
}

static void note_growth(kt_change *change, size_t from, size_t to)
{
    if (to > from)
        change->growth += to - from;
}

void kt_change_commit(kt_change *change, const char *topic, kt_uuid topic_id,
                      const kt_committed *offset)
{
    const kt_committed *held = kt_stored_offset(change->group, topic, offset->partition);
    note_growth(change, held ? kt_stored_offset_size(held) : 0, kt_stored_offset_size(offset));
    name_topic(change, topic, topic_id);
    begin_entry(change, KT_CHANGE_COMMIT);
    kt_write_i32(&change->out, offset->partition);
    kt_write_i64(&change->out, offset->offset);
    kt_write_i32(&change->out, offset->leader_epoch);
    kt_write_i64(&change->out, offset->committed_at);
    kt_write_i64(&change->out, offset->expires_at);
    kt_write_string(&change->out, offset->metadata);
}

void kt_change_forget(kt_change *change, const kt_stored_topic *topic, int32_t partition)
{
    name_topic(change, topic->name, topic->id);
    begin_entry(change, KT_CHANGE_FORGET);
    kt_write_i32(&change->out, partition);
}

void kt_change_set_membership(kt_change *change, kt_bytes membership)
{
    note_growth(change, change->group ? change->group->membership.len : 0, membership.len);
    begin_entry(change, KT_CHANGE_MEMBERSHIP);
    kt_write_bytes(&change->out, membership.data, membership.len);
}

void kt_change_delete_group(kt_change *change)
{
    change->growth = 0;
    begin_entry(change, KT_CHANGE_DELETE_GROUP);
}

void kt_change_restate(kt_change *change)
{
    const kt_stored_group *group = change->group;
    if (group->membership.len)
        kt_change_set_membership(change, group->membership);
    for (size_t i = 0; i < group->topics.count; i++) {
        const kt_stored_topic *topic = group->topics.items[i];
        for (size_t j = 0; j < topic->count; j++)
            kt_change_commit(change, topic->name, topic->id, &topic->offsets[j]);
    }
}
