/* The epoch columns are always "-": classic groups have none, and librdkafka reports none. */
#include "base/error.h"
#include "tools/common/output.h"
#include "tools/groups/describe.h"
#include "tools/groups/table.h"

#include <stdlib.h>
#include <string.h>

static kt_status print(kt_table *table, kt_error *err)
{
    kt_output_write("\n", 1);
    return kt_table_print(table, err);
}

/* Adds `text` as a cell, and frees it. */
static void add_built(kt_table *table, kt_buffer *text)
{
    kt_table_text(table, kt_buffer_text(text));
    table->cells.failed |= text->failed;
    kt_buffer_free(text);
}

/* Members with the most partitions first, and commits that nobody owns last. */
static int in_kafkas_order(const void *left, const void *right)
{
    const kt_lag_row *a = left;
    const kt_lag_row *b = right;
    if (a->owner == b->owner) {
        int order = strcmp(a->topic, b->topic);
        return order ? order : (a->partition > b->partition) - (a->partition < b->partition);
    }
    if (!a->owner || !b->owner)
        return a->owner ? -1 : 1;
    if (a->owner->assignment.count != b->owner->assignment.count)
        return a->owner->assignment.count > b->owner->assignment.count ? -1 : 1;
    return strcmp(a->owner->id, b->owner->id);
}

static void add_lag_row(kt_table *table, const char *group, const kt_lag_row *row, bool epoch)
{
    kt_table_text(table, group);
    kt_table_text(table, row->topic);
    kt_table_number(table, row->partition);
    if (epoch)
        kt_table_text(table, NULL);
    kt_table_offset(table, row->committed);
    kt_table_offset(table, row->end);
    int64_t lag;
    if (kt_lag_of(row, &lag))
        kt_table_number(table, lag);
    else
        kt_table_text(table, NULL);
    kt_table_text(table, row->owner ? row->owner->id : NULL);
    kt_table_text(table, row->owner ? row->owner->host : NULL);
    kt_table_text(table, row->owner ? row->owner->client_id : NULL);
}

kt_status kt_describe_offsets(const kt_lag_sample *sample, bool more_columns, kt_error *err)
{
    size_t count = sample->row_count;
    if (!count)
        return KT_OK;
    kt_lag_row *rows = calloc(count, sizeof *rows);
    if (!rows)
        return kt_fail_nomem(err);
    memcpy(rows, sample->rows, count * sizeof *rows);
    qsort(rows, count, sizeof *rows, in_kafkas_order);

    kt_column columns[KT_TABLE_MAX_COLUMNS] = {0};
    kt_column *next = columns;
    *next++ = (kt_column){"GROUP", 15, true};
    *next++ = (kt_column){"TOPIC", 15, true};
    *next++ = (kt_column){"PARTITION", 10, false};
    if (more_columns)
        *next++ = (kt_column){"LEADER-EPOCH", 15, false};
    *next++ = (kt_column){"CURRENT-OFFSET", 15, false};
    *next++ = (kt_column){"LOG-END-OFFSET", 15, false};
    *next++ = (kt_column){"LAG", 15, false};
    *next++ = (kt_column){"CONSUMER-ID", 15, true};
    *next++ = (kt_column){"HOST", 15, true};
    *next = (kt_column){"CLIENT-ID", 0, false};

    kt_table table = {.columns = columns};
    for (size_t i = 0; i < count; i++)
        add_lag_row(&table, sample->group.name, &rows[i], more_columns);
    free(rows);
    return print(&table, err);
}

/* "a:0;first:0,1,2" */
static void add_assignment(kt_table *table, const kt_group_offsets *assignment)
{
    kt_buffer text = {0};
    for (size_t i = 0; i < assignment->count; i++) {
        const kt_group_offset *item = &assignment->items[i];
        if (i > 0 && strcmp(item->topic, item[-1].topic) == 0)
            kt_buffer_printf(&text, ",%d", item->partition);
        else
            kt_buffer_printf(&text, "%s%s:%d", i ? ";" : "", item->topic, item->partition);
    }
    add_built(table, &text);
}

static void add_member_row(kt_table *table, const char *group, const kt_group_member *member,
                           bool instance, bool assignment)
{
    kt_table_text(table, group);
    kt_table_text(table, member->id);
    if (instance && member->instance_id)
        kt_table_text(table, member->instance_id);
    else if (instance)
        kt_table_blank(table);
    kt_table_text(table, member->host);
    kt_table_text(table, member->client_id);
    kt_table_number(table, (int64_t)member->assignment.count);
    if (assignment) {
        kt_table_text(table, NULL);
        add_assignment(table, &member->assignment);
        kt_table_text(table, NULL);
        kt_table_text(table, NULL);
    }
}

kt_status kt_describe_members(const kt_group_description *group, bool more_columns, kt_error *err)
{
    if (group->members_hidden)
        return KT_OK;
    bool any_static = false;
    for (size_t i = 0; i < group->member_count; i++)
        any_static |= group->members[i].instance_id != NULL;

    kt_column columns[KT_TABLE_MAX_COLUMNS] = {0};
    kt_column *next = columns;
    *next++ = (kt_column){"GROUP", 15, true};
    *next++ = (kt_column){"CONSUMER-ID", 15, true};
    if (any_static)
        *next++ = (kt_column){"GROUP-INSTANCE-ID", 17, true};
    *next++ = (kt_column){"HOST", 15, true};
    *next++ = (kt_column){"CLIENT-ID", 15, true};
    /* Kafka follows it with a space even when it is the last. */
    *next++ = (kt_column){"#PARTITIONS", more_columns ? 15 : 16, false};
    if (more_columns) {
        *next++ = (kt_column){"CURRENT-EPOCH", 15, false};
        *next++ = (kt_column){"CURRENT-ASSIGNMENT", 20, true};
        *next++ = (kt_column){"TARGET-EPOCH", 15, false};
        *next = (kt_column){"TARGET-ASSIGNMENT", 20, true};
    }

    kt_table table = {.columns = columns};
    for (size_t i = 0; i < group->member_count; i++)
        add_member_row(&table, group->name, &group->members[i], any_static, more_columns);
    return print(&table, err);
}

kt_status kt_describe_state(const kt_group_description *group, bool more_columns, kt_error *err)
{
    kt_column columns[KT_TABLE_MAX_COLUMNS] = {0};
    kt_column *next = columns;
    *next++ = (kt_column){"GROUP", 15, true};
    *next++ = (kt_column){"COORDINATOR (ID)", 25, true};
    *next++ = (kt_column){"ASSIGNMENT-STRATEGY", 20, false};
    *next++ = (kt_column){"STATE", 20, false};
    if (more_columns) {
        *next++ = (kt_column){"GROUP-EPOCH", 15, false};
        *next++ = (kt_column){"TARGET-ASSIGNMENT-EPOCH", 25, false};
    }
    *next = (kt_column){"#MEMBERS", 0, false};

    kt_table table = {.columns = columns};
    kt_table_text(&table, group->name);
    kt_buffer coordinator = {0};
    if (group->coordinator.host)
        kt_buffer_printf(&coordinator, "%s:%d  (%d)", group->coordinator.host,
                         group->coordinator.port, group->coordinator.id);
    add_built(&table, &coordinator);
    kt_table_text(&table, group->assignor);
    kt_table_text(&table, kt_group_state_name(group->state));
    if (more_columns) {
        kt_table_text(&table, NULL);
        kt_table_text(&table, NULL);
    }
    kt_table_offset(&table, group->members_hidden ? -1 : (int64_t)group->member_count);
    return print(&table, err);
}
