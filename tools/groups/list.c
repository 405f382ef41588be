/* --list */
#include "base/error.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/json.h"
#include "tools/common/output.h"
#include "tools/groups/actions.h"
#include "tools/groups/table.h"

#include <string.h>

/* A bit for each state named; all of them if none is. */
static kt_status parse_states(const char *text, unsigned *states, kt_error *err)
{
    *states = 0;
    kt_span rest = kt_span_of(text ? text : "");
    for (kt_span item; kt_list_next(&rest, ',', &item);) {
        int state = 0;
        while (state < KT_GROUP_STATE_COUNT &&
               !kt_span_is_nocase(item, kt_group_state_name((kt_group_state)state)))
            state++;
        if (state == KT_GROUP_STATE_COUNT)
            return kt_fail(err, KT_EINVAL,
                           "--state: '%s' is not one of Stable, Empty, PreparingRebalance, "
                           "CompletingRebalance, Dead and Unknown",
                           kt_show(item).text);
        *states |= 1U << state;
    }
    if (!*states)
        *states = ~0U;
    return KT_OK;
}

/* A group whose coordinator is moving may be listed by two brokers. */
static bool is_shown(const kt_group_list *list, size_t i, unsigned states)
{
    return (states & 1U << list->items[i].state) &&
           (i == 0 || strcmp(list->items[i].name, list->items[i - 1].name) != 0);
}

static void print_names(const kt_group_list *list, unsigned states)
{
    for (size_t i = 0; i < list->count; i++) {
        if (is_shown(list, i, states)) {
            kt_output_escaped(list->items[i].name);
            kt_output_write("\n", 1);
        }
    }
}

static kt_status print_states(const kt_group_list *list, unsigned states, kt_error *err)
{
    kt_column columns[] = {{"GROUP", 15, true}, {"STATE", 20, false}, {0}};
    kt_table table = {.columns = columns};
    for (size_t i = 0; i < list->count; i++) {
        if (!is_shown(list, i, states))
            continue;
        size_t len = strlen(list->items[i].name);
        if (len > columns[0].width)
            columns[0].width = len;
        kt_table_text(&table, list->items[i].name);
        kt_table_text(&table, kt_group_state_name(list->items[i].state));
    }
    columns[0].width += 10;
    return kt_table_print(&table, err);
}

static kt_status print_json(const kt_group_list *list, unsigned states, kt_error *err)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        if (!is_shown(list, i, states))
            continue;
        const kt_group_listing *item = &list->items[i];
        kt_json_append(&array, json_pack("{s:o, s:s}", "group", kt_json_text(item->name), "state",
                                         kt_group_state_name(item->state)));
    }
    return kt_json_print(array, err);
}

int kt_groups_list(kt_groups_session *session, const kt_groups_request *request)
{
    kt_error err;
    unsigned states;
    if (parse_states(request->state, &states, &err) != KT_OK ||
        kt_groups_session_open(session, request, &err) != KT_OK)
        return kt_setup_failure(&err);

    kt_status rc = KT_OK;
    if (request->json)
        rc = print_json(&session->listed, states, &err);
    else if (request->state)
        rc = print_states(&session->listed, states, &err);
    else
        print_names(&session->listed, states);
    return rc == KT_OK ? KT_EXIT_OK : kt_failure(&err);
}
