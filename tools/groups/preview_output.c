#include "base/error.h"
#include "tools/common/json.h"
#include "tools/common/output.h"
#include "tools/groups/preview.h"
#include "tools/groups/table.h"

/* As --describe --members --verbose has it: first:0,1;second:2. */
static void put_assignment(kt_buffer *out, const kt_preview *preview, size_t member)
{
    const char *topic = NULL;
    for (size_t i = preview->starts[member]; i < preview->starts[member + 1]; i++) {
        const kt_preview_partition *p = &preview->partitions[i];
        if (p->topic == topic)
            kt_buffer_printf(out, ",%d", p->partition);
        else
            kt_buffer_printf(out, "%s%s:%d", topic ? ";" : "", p->topic, p->partition);
        topic = p->topic;
    }
}

static kt_status print_shares(const kt_scenario *scenario, const kt_preview *previews, size_t count,
                              kt_error *err)
{
    static const kt_column columns[] = {{"ASSIGNOR", 15, false},
                                        {"MEMBER", 15, true},
                                        {"#PARTITIONS", 11, false},
                                        {"ASSIGNMENT", 0, false},
                                        {0}};
    kt_table table = {.columns = columns};
    kt_buffer text = {0};
    for (const kt_preview *preview = previews; preview < previews + count; preview++) {
        for (size_t m = 0; m < scenario->member_count; m++) {
            kt_table_text(&table, preview->assignor);
            kt_table_text(&table, scenario->members[m].id);
            kt_table_number(&table, (int64_t)(preview->starts[m + 1] - preview->starts[m]));
            put_assignment(&text, preview, m);
            kt_table_text(&table, kt_buffer_text(&text));
            table.cells.failed |= text.failed;
            kt_buffer_clear(&text);
        }
    }
    kt_buffer_free(&text);
    return kt_table_print(&table, err);
}

kt_status kt_preview_print(const kt_scenario *scenario, const kt_preview *previews, size_t count,
                           kt_error *err)
{
    static const kt_column columns[] = {{"ASSIGNOR", 15, false}, {"FEWEST", 7, false},
                                        {"MOST", 7, false},      {"IMBALANCE", 10, false},
                                        {"IDLE", 7, false},      {"UNASSIGNED", 11, false},
                                        {"MOVED", 0, false},     {0}};
    kt_status rc = print_shares(scenario, previews, count, err);
    if (rc != KT_OK)
        return rc;
    kt_table table = {.columns = columns};
    for (const kt_preview *preview = previews; preview < previews + count; preview++) {
        kt_table_text(&table, preview->assignor);
        kt_table_number(&table, (int64_t)preview->fewest);
        kt_table_number(&table, (int64_t)preview->most);
        kt_table_number(&table, (int64_t)(preview->most - preview->fewest));
        kt_table_number(&table, (int64_t)preview->idle);
        kt_table_number(&table, (int64_t)preview->unassigned);
        kt_table_offset(&table, preview->moved);
    }
    kt_output_printf("\n");
    return kt_table_print(&table, err);
}

/* Takes `item`. A failure releases the array, and NULL is passed on. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *member_json(const kt_scenario *scenario, const kt_preview *preview, size_t member)
{
    json_t *partitions = json_array();
    for (size_t i = preview->starts[member]; i < preview->starts[member + 1]; i++) {
        const kt_preview_partition *p = &preview->partitions[i];
        partitions = append(partitions, json_pack("{so si}", "topic", kt_json_text(p->topic),
                                                  "partition", p->partition));
    }
    return json_pack("{so so}", "member", kt_json_text(scenario->members[member].id), "assignment",
                     partitions);
}

kt_status kt_preview_print_json(const kt_scenario *scenario, const kt_preview *previews,
                                size_t count, kt_error *err)
{
    json_t *all = json_array();
    for (const kt_preview *p = previews; p < previews + count; p++) {
        json_t *members = json_array();
        for (size_t m = 0; m < scenario->member_count; m++)
            members = append(members, member_json(scenario, p, m));
        /* clang-format off */
        all = append(all, json_pack("{ss si si si si si so so}",
            "assignor", p->assignor,
            "fewest", (int)p->fewest,
            "most", (int)p->most,
            "imbalance", (int)(p->most - p->fewest),
            "idle", (int)p->idle,
            "unassigned", (int)p->unassigned,
            "moved", p->moved < 0 ? json_null() : json_integer(p->moved),
            "members", members));
        /* clang-format on */
    }
    return kt_json_print(all, err);
}
