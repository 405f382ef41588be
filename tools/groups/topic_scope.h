/* The partitions that --topic NAME[:0,1] flags stand for. */
#pragma once

#include "tools/groups/session.h"

/* Needs no cluster. KT_EINVAL is a usage error. */
kt_status kt_topic_scope_check(const kt_strings *topics, kt_error *err);

/*
 * Fills the zeroed `out`, sorted and each partition once; clear it whatever the result. A topic or
 * partition that does not exist is reported and left out, and makes `*complete` false.
 */
kt_status kt_topic_scope_resolve(const kt_groups_session *session, const kt_strings *topics,
                                 kt_group_offsets *out, bool *complete, kt_error *err);
