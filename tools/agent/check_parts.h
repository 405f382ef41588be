/* The pieces of --check. */
#pragma once

#include "tools/agent/check.h"

typedef enum {
    KT_ROLE_ACTIVE,
    KT_ROLE_STANDBY, /* used only while others have failed */
    KT_ROLE_UNUSED   /* it lost a tie of priorities */
} kt_member_role;

kt_member_role kt_role_of(const kt_flow_group *group, size_t member);
const char *kt_role_name(kt_member_role role);
const char *kt_member_name(const kt_flow *flow, const kt_flow_member *member);
const char *kt_processor_name(const kt_flow_group *group);
kt_channel_limits kt_limits_of(const kt_flow_channel *channel);

/* Flume's alias, or the last word of its class name. */
const char *kt_type_name(const kt_component_type *type);

/* Whether the group has a thread of its own, which takes from the channel. */
bool kt_group_drains(const kt_flow *flow, size_t group, size_t channel);

/* Whether the selector ever chooses the channel, and whether it ever does so as a required one. */
bool kt_source_feeds(const kt_flow_source *source, size_t channel);
bool kt_source_requires(const kt_flow_source *source, size_t channel);

/* Whether a channel that the source feeds may go without some of its events. */
bool kt_is_conditional(const kt_flow_source *source, size_t channel);

/* Each appends a few words for a drawing, such as "avro 10.0.0.7:4141". */
void kt_describe_part(const kt_component_type *type, const kt_flow_part *part, kt_buffer *out);
void kt_describe_source(const kt_flow_source *source, kt_buffer *out); /* with its interceptors */
void kt_describe_condition(const kt_flow_source *source, size_t channel, kt_buffer *out);
void kt_describe_group(const kt_flow_group *group, kt_buffer *out);
void kt_describe_rank(const kt_flow_group *group, size_t member, kt_buffer *out); /* failover */

void kt_advise_on_routes(kt_flow *flow, const kt_flow_source *source);
void kt_check_advise(kt_flow *flow);

/* Each writes to stdout, and fails only for lack of memory. */
kt_status kt_check_draw_text(const kt_flow *flow, kt_error *err);
kt_status kt_check_draw_dot(const kt_flow *flow, kt_error *err);
kt_status kt_check_draw_json(const kt_flow *flow, kt_error *err);
