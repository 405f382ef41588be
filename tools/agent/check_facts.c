/* Questions about a flow that the advice and all three drawings ask. */
#include "agent/processors/processor.h"
#include "tools/agent/check_parts.h"

#include <string.h>

kt_member_role kt_role_of(const kt_flow_group *group, size_t member)
{
    if (group->processor != KT_PROCESSOR_FAILOVER)
        return KT_ROLE_ACTIVE;
    if (kt_failover_rival(group, member))
        return KT_ROLE_UNUSED;
    for (size_t i = 0; i < group->member_count; i++) {
        if (group->members[i].priority > group->members[member].priority)
            return KT_ROLE_STANDBY;
    }
    return KT_ROLE_ACTIVE;
}

const char *kt_role_name(kt_member_role role)
{
    static const char *const names[] = {
        [KT_ROLE_ACTIVE] = "active", [KT_ROLE_STANDBY] = "standby", [KT_ROLE_UNUSED] = "unused"};
    return names[role];
}

const char *kt_member_name(const kt_flow *flow, const kt_flow_member *member)
{
    return member->is_group ? flow->groups[member->index].name
                            : flow->sinks[member->index].part.name;
}

const char *kt_processor_name(const kt_flow_group *group)
{
    static const char *const names[] = {[KT_PROCESSOR_DEFAULT] = "default",
                                        [KT_PROCESSOR_FAILOVER] = "failover",
                                        [KT_PROCESSOR_LOAD_BALANCE] = "load_balance"};
    return names[group->processor];
}

kt_channel_limits kt_limits_of(const kt_flow_channel *channel)
{
    return channel->type->limits(channel->part.conf);
}

const char *kt_type_name(const kt_component_type *type)
{
    if (type->alias)
        return type->alias;
    return type->java_class ? strrchr(type->java_class, '.') + 1 : "custom";
}

/* NOLINTNEXTLINE(misc-no-recursion): the flow limits how deep groups nest */
/* Whether the member is a sink on the channel, or a group that uses one. */
static bool member_drains(const kt_flow *flow, const kt_flow_member *member, size_t channel)
{
    if (!member->is_group)
        return flow->sinks[member->index].channel == channel;
    const kt_flow_group *group = &flow->groups[member->index];
    for (size_t i = 0; i < group->member_count; i++) {
        if (!kt_failover_rival(group, i) && member_drains(flow, &group->members[i], channel))
            return true;
    }
    return false;
}

bool kt_group_drains(const kt_flow *flow, size_t group, size_t channel)
{
    kt_flow_member whole = {.is_group = true, .index = group};
    return !flow->groups[group].nested && member_drains(flow, &whole, channel);
}

void kt_describe_part(const kt_component_type *type, const kt_flow_part *part, kt_buffer *out)
{
    kt_buffer_puts(out, kt_type_name(type));
    if (type->describe) {
        kt_buffer_putc(out, ' ');
        type->describe(part->conf, out);
    }
}

void kt_describe_group(const kt_flow_group *group, kt_buffer *out)
{
    kt_buffer_puts(out, kt_processor_name(group));
    if (group->processor == KT_PROCESSOR_FAILOVER)
        kt_buffer_printf(out, ", penalty up to %lld ms", (long long)group->max_penalty_ms);
    if (group->processor != KT_PROCESSOR_LOAD_BALANCE)
        return;
    kt_buffer_printf(out, ", %s", group->selector);
    if (group->backoff)
        kt_buffer_printf(out, ", backoff up to %lld ms", (long long)group->max_timeout_ms);
}

void kt_describe_rank(const kt_flow_group *group, size_t member, kt_buffer *out)
{
    kt_buffer_printf(out, "priority %lld, %s", (long long)group->members[member].priority,
                     kt_role_name(kt_role_of(group, member)));
}
