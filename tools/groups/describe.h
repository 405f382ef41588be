/* The forms in which --describe shows a group. */
#pragma once

#include "tools/common/json.h"
#include "tools/groups/lag.h"

/* Kafka's tables, each after a blank line. As in Kafka, one without offsets is left out. */
kt_status kt_describe_offsets(const kt_lag_sample *sample, bool more_columns, kt_error *err);
kt_status kt_describe_members(const kt_group_description *group, bool more_columns, kt_error *err);
kt_status kt_describe_state(const kt_group_description *group, bool more_columns, kt_error *err);

/* NULL when out of memory. */
json_t *kt_describe_json(const kt_lag_sample *sample, bool with_lag);
