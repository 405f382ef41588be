/* The members and topics that --preview-assignment is asked about: from flags, or a live group. */
#pragma once

#include "tools/groups/lag.h"

#include <kt/assignor.h>

enum {
    KT_SCENARIO_MAX_MEMBERS = 10000,
    KT_SCENARIO_MAX_TOPICS = 2000,
    KT_SCENARIO_MAX_PARTITIONS = 1000000
};

/* Starts zeroed. Free it whatever the calls return. */
typedef struct {
    kt_assignor_topic *topics; /* by name once complete; a count of 0 is still to be looked up */
    size_t topic_count, topic_capacity;
    kt_assignor_member *members;
    size_t member_count, member_capacity;
    size_t partition_count;

    /* If the members are a live group's: who has each partition now, as kt_assign would say it. */
    int32_t *current;
    kt_lag_sample live;

    void **blocks; /* the names and lists that the above point to */
    size_t block_count, block_capacity;
} kt_scenario;

/* Takes --topic, --member and --consumers. KT_EINVAL is a usage error. */
kt_status kt_scenario_parse(kt_scenario *scenario, const kt_groups_request *request, kt_error *err);

/* Whether a partition count is missing. */
bool kt_scenario_lacks_counts(const kt_scenario *scenario);

/* Takes what the flags left out from the cluster. `session` is open if anything was. */
kt_status kt_scenario_complete(kt_scenario *scenario, const kt_groups_session *session,
                               kt_error *err);

void kt_scenario_free(kt_scenario *scenario);

/* Shared by parsing and completion. Adding a topic again can only supply its count. */
kt_status kt_scenario_add_topic(kt_scenario *scenario, const char *name, size_t partition_count,
                                kt_error *err);
kt_status kt_scenario_add_member(kt_scenario *scenario, kt_assignor_member member, kt_error *err);
void *kt_scenario_keep(kt_scenario *scenario, void *block); /* frees it later; NULL on failure */
