#include "tools/groups/describe.h"

static json_t *number_or_null(bool known, int64_t number)
{
    return known ? json_integer(number) : json_null();
}

static json_t *member_json(const kt_group_member *member)
{
    json_t *assignment = json_array();
    for (size_t i = 0; i < member->assignment.count; i++) {
        const kt_group_offset *item = &member->assignment.items[i];
        kt_json_append(&assignment, json_pack("{s:o, s:i}", "topic", kt_json_text(item->topic),
                                              "partition", item->partition));
    }
    return json_pack("{s:o, s:o, s:o, s:o, s:o}", "consumer_id", kt_json_text(member->id),
                     "instance_id", kt_json_text(member->instance_id), "host",
                     kt_json_text(member->host), "client_id", kt_json_text(member->client_id),
                     "assignment", assignment);
}

static json_t *members_json(const kt_group_description *group)
{
    if (group->members_hidden)
        return json_null();
    json_t *members = json_array();
    for (size_t i = 0; i < group->member_count; i++)
        kt_json_append(&members, member_json(&group->members[i]));
    return members;
}

static json_t *coordinator_json(const kt_broker_info *broker)
{
    if (!broker->host)
        return json_null();
    return json_pack("{s:i, s:o, s:i}", "id", broker->id, "host", kt_json_text(broker->host),
                     "port", broker->port);
}

static json_t *row_json(const kt_lag_row *row)
{
    int64_t lag;
    bool known = kt_lag_of(row, &lag);
    return json_pack("{s:o, s:i, s:o, s:o, s:o, s:o, s:o}", "topic", kt_json_text(row->topic),
                     "partition", row->partition, "current_offset",
                     number_or_null(row->committed >= 0, row->committed), "log_end_offset",
                     number_or_null(row->end >= 0, row->end), "lag", number_or_null(known, lag),
                     "consumer_id", kt_json_text(row->owner ? row->owner->id : NULL), "error",
                     kt_json_text(row->problem));
}

static json_t *lag_json(const kt_lag_sample *sample)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < sample->row_count; i++)
        kt_json_append(&rows, row_json(&sample->rows[i]));
    return json_pack("{s:I, s:I, s:o}", "total_lag", (json_int_t)sample->total,
                     "unknown_partitions", (json_int_t)sample->unknown_count, "partitions", rows);
}

json_t *kt_describe_json(const kt_lag_sample *sample, bool with_lag)
{
    const kt_group_description *group = &sample->group;
    json_t *object =
        json_pack("{s:o, s:s, s:o, s:o, s:o}", "group", kt_json_text(group->name), "state",
                  kt_group_state_name(group->state), "assignor",
                  kt_json_text(*group->assignor ? group->assignor : NULL), "coordinator",
                  coordinator_json(&group->coordinator), "members", members_json(group));
    if (with_lag && json_object_update_new(object, lag_json(sample)) != 0) {
        json_decref(object);
        return NULL;
    }
    return object;
}
