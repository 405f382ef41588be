/* --preview-assignment: what each assignor would give to the members of a group. */
#include "tools/groups/preview.h"

#include "base/error.h"
#include "base/text.h"
#include "tools/common/command.h"
#include "tools/common/messages.h"
#include "tools/groups/actions.h"

#include <stdlib.h>

static const char *const names[] = {
    [KT_ASSIGNOR_RANGE] = "range",
    [KT_ASSIGNOR_ROUNDROBIN] = "roundrobin",
    [KT_ASSIGNOR_ROUNDROBIN_0_11] = "roundrobin-0.11",
    [KT_ASSIGNOR_ROUNDROBIN_1_1] = "roundrobin-1.1",
};

/* Sets a bit for each kt_assignor that is asked for. */
static kt_status choose(const kt_strings *given, unsigned *chosen, kt_error *err)
{
    *chosen = 0;
    for (size_t i = 0; i < given->count; i++) {
        kt_span rest = kt_span_of(given->items[i]), name;
        while (kt_list_next(&rest, ',', &name)) {
            unsigned a = 0;
            while (a < KT_COUNT(names) && !kt_span_is_nocase(name, names[a]))
                a++;
            if (a == KT_COUNT(names))
                return kt_fail(err, KT_EINVAL, "--assignor is '%s', but must be %s, %s, %s or %s",
                               kt_show(name).text, names[0], names[1], names[2], names[3]);
            *chosen |= 1U << a;
        }
    }
    if (!*chosen)
        *chosen = (1U << KT_ASSIGNOR_ROUNDROBIN_1_1) - 1;
    return KT_OK;
}

static void weigh(kt_preview *preview, const kt_scenario *scenario, const int32_t *owners)
{
    preview->unassigned = scenario->partition_count - preview->starts[scenario->member_count];
    preview->fewest = SIZE_MAX;
    for (size_t m = 0; m < scenario->member_count; m++) {
        size_t share = preview->starts[m + 1] - preview->starts[m];
        preview->fewest = share < preview->fewest ? share : preview->fewest;
        preview->most = share > preview->most ? share : preview->most;
        preview->idle += !share;
    }
    preview->moved = scenario->current ? 0 : -1;
    for (size_t i = 0; scenario->current && i < scenario->partition_count; i++)
        preview->moved += scenario->current[i] >= 0 && scenario->current[i] != owners[i];
}

/* A counting sort by owner: each member's stretch is filled from its end back to its start. */
static kt_status tabulate(kt_preview *preview, const kt_scenario *scenario, const int32_t *owners,
                          kt_error *err)
{
    preview->partitions = calloc(scenario->partition_count, sizeof *preview->partitions);
    size_t *starts = preview->starts = calloc(scenario->member_count + 1, sizeof *starts);
    if (!preview->partitions || !starts)
        return kt_fail_nomem(err);
    for (size_t i = 0; i < scenario->partition_count; i++) {
        if (owners[i] >= 0)
            starts[owners[i]]++;
    }
    for (size_t m = 1; m <= scenario->member_count; m++)
        starts[m] += starts[m - 1];

    const int32_t *owner = owners + scenario->partition_count;
    for (size_t t = scenario->topic_count; t-- > 0;) {
        const kt_assignor_topic *topic = &scenario->topics[t];
        for (int32_t p = (int32_t)topic->partition_count; p-- > 0;) {
            if (*--owner >= 0)
                preview->partitions[--starts[*owner]] = (kt_preview_partition){topic->name, p};
        }
    }
    weigh(preview, scenario, owners);
    return KT_OK;
}

static kt_status work_out(kt_preview *preview, const kt_scenario *scenario, kt_assignor assignor,
                          kt_error *err)
{
    const kt_assignor_group group = {.size = sizeof group,
                                     .topics = scenario->topics,
                                     .topic_count = scenario->topic_count,
                                     .topic_size = sizeof *scenario->topics,
                                     .members = scenario->members,
                                     .member_count = scenario->member_count,
                                     .member_size = sizeof *scenario->members};
    int32_t *owners = calloc(scenario->partition_count, sizeof *owners);
    if (!owners)
        return kt_fail_nomem(err);
    preview->assignor = names[assignor];
    kt_status rc = kt_assign(assignor, &group, owners, scenario->partition_count, err);
    if (rc == KT_OK)
        rc = tabulate(preview, scenario, owners, err);
    free(owners);
    return rc;
}

static kt_status show(const kt_scenario *scenario, unsigned chosen, bool json, kt_error *err)
{
    kt_preview previews[KT_COUNT(names) + 1] = {0};
    size_t count = 0;
    kt_status rc = KT_OK;
    if (scenario->current) {
        previews[count].assignor = "current";
        rc = tabulate(&previews[count++], scenario, scenario->current, err);
    }
    for (unsigned a = 0; rc == KT_OK && a < KT_COUNT(names); a++) {
        if (chosen >> a & 1)
            rc = work_out(&previews[count++], scenario, (kt_assignor)a, err);
    }
    if (rc == KT_OK)
        rc = (json ? kt_preview_print_json : kt_preview_print)(scenario, previews, count, err);
    for (size_t i = 0; i < count; i++) {
        free(previews[i].partitions);
        free(previews[i].starts);
    }
    return rc;
}

int kt_groups_preview_assignment(kt_groups_session *session, const kt_groups_request *request)
{
    kt_error err;
    kt_scenario scenario = {0};
    unsigned chosen;
    kt_status rc = choose(&request->assignors, &chosen, &err);
    if (rc == KT_OK)
        rc = kt_scenario_parse(&scenario, request, &err);
    if (rc == KT_OK && (request->groups.count || kt_scenario_lacks_counts(&scenario)))
        rc = kt_groups_session_open(session, request, &err);
    if (rc == KT_OK)
        rc = kt_scenario_complete(&scenario, session, &err);
    if (rc == KT_OK && scenario.current && scenario.topic_count > 1)
        kt_say_note("every member is taken to subscribe to all %zu topics; if not, use --member",
                    scenario.topic_count);
    if (rc == KT_OK)
        rc = show(&scenario, chosen, request->json, &err);
    kt_scenario_free(&scenario);
    return rc == KT_OK ? KT_EXIT_OK : kt_setup_failure(&err);
}
