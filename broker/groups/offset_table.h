/*
 * What is stored about groups, in memory, and the changes that edit it. A change is applied from
 * its bytes whether it is new or replayed, so that the two cannot disagree.
 */
#pragma once

#include "broker/groups/name_map.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

typedef struct {
    int32_t partition;
    int32_t leader_epoch;
    int64_t offset;
    int64_t committed_at; /* wall clock */
    int64_t expires_at;   /* -1 leaves it to offsets.retention.minutes */
    const char *metadata; /* in the table, NULL stands for "" */
} kt_committed;

typedef struct {
    char *name;
    kt_uuid id;
    kt_committed *offsets; /* at least one, in order of partition */
    size_t count;
    size_t capacity;
} kt_stored_topic;

typedef struct {
    char *name;
    kt_name_map topics;
    kt_bytes membership; /* from kt_group_save; empty if it never had a member */
} kt_stored_group;

/* Starts zeroed. Pointers into it last until it is next edited. */
typedef struct {
    kt_name_map groups;
    size_t bytes; /* about what it takes in memory, and no less than it takes when written */
} kt_offset_table;

void kt_offset_table_free(kt_offset_table *table);

/* NULL when absent. `group` may be NULL. */
const kt_committed *kt_stored_offset(const kt_stored_group *group, const char *topic,
                                     int32_t partition);

/* Drops one of the group's topics from memory only. */
void kt_offset_table_drop_topic(kt_offset_table *table, kt_stored_group *group,
                                kt_stored_topic *topic);

/* KT_EUNSUPPORTED for a newer format. After any other failure a part may have been applied. */
kt_status kt_offset_table_apply(kt_offset_table *table, kt_bytes change, kt_error *err);

/* Edits to one group, which are stored together or not at all. */
typedef struct {
    kt_writer out;
    size_t entries;
    size_t growth;                /* of the table, at most */
    const kt_stored_group *group; /* as it is before the change, or NULL */
    const char *topic;            /* that the latest entries are about; borrowed */
} kt_change;

void kt_change_begin(kt_change *change, const kt_offset_table *table, const char *group);
void kt_change_commit(kt_change *change, const char *topic, kt_uuid topic_id,
                      const kt_committed *offset);
void kt_change_forget(kt_change *change, const kt_stored_topic *topic, int32_t partition);
void kt_change_set_membership(kt_change *change, kt_bytes membership);
void kt_change_delete_group(kt_change *change);

/* Restates all that is stored about the group. */
void kt_change_restate(kt_change *change);
