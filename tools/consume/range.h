/* Where kt-consume starts and stops, from its flags. */
#pragma once

#include "tools/consume/arguments.h"

/* Fills in the start, the stop and the time window. KT_EINVAL names the flag that is wrong. */
kt_status kt_range_parse(const kt_consume_arguments *arguments, kt_consumer_options *options,
                         kt_error *err);

/* KT_EINVAL if the range is one that a member of this group could not keep to. */
kt_status kt_range_check_group(const kt_consume_arguments *arguments, const char *group,
                               kt_error *err);

/* Whether the run is to end by itself, at an offset known at the start. */
static inline bool kt_range_has_end(const kt_consume_arguments *arguments)
{
    return arguments->until_end || arguments->to_time;
}
