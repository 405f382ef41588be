/* A settled group as bytes. docs/broker-groups.md has the layout; the offset store has the version.
 */
#include "base/error.h"
#include "broker/groups/rebalance.h"

#include <string.h>

static void save_member(const kt_member *member, kt_writer *out)
{
    kt_write_string(out, member->id);
    kt_write_string(out, member->instance_id);
    kt_write_string(out, member->client_id);
    kt_write_string(out, member->client_host);
    kt_write_i32(out, member->session_timeout_ms);
    kt_write_i32(out, member->rebalance_timeout_ms);
    kt_write_bytes(out, member->assignment ? member->assignment : "", member->assignment_len);
    kt_write_count(out, member->protocol_count);
    for (size_t i = 0; i < member->protocol_count; i++) {
        kt_write_string(out, member->protocols[i].name);
        kt_write_bytes(out, member->protocols[i].metadata.data, member->protocols[i].metadata.len);
    }
}

void kt_group_save(const kt_group *group, kt_writer *out)
{
    kt_write_string(out, group->protocol_type);
    kt_write_i32(out, group->generation);
    kt_write_i64(out, group->emptied_at);
    kt_write_string(out, group->protocol);
    kt_write_count(out, group->members.count);
    if (group->leader)
        save_member(group->leader, out);
    for (size_t i = 0; i < group->members.count; i++)
        if (group->members.items[i] != group->leader)
            save_member(group->members.items[i], out);
}

static const char *read_name(kt_reader *in, kt_arena *arena, const char *field)
{
    const char *name = kt_read_string(in, arena, field);
    if (!name)
        kt_reader_fail(in, field, "is null");
    return name;
}

static size_t read_protocols(kt_reader *in, kt_arena *arena, kt_member_protocol *protocols)
{
    size_t count = kt_read_count(in, 1, "protocol count");
    if (count == 0 || count > KT_MAX_MEMBER_PROTOCOLS) {
        kt_reader_fail(in, "protocol count", "is out of range");
        return 0;
    }
    for (size_t i = 0; i < count; i++) {
        protocols[i].name = read_name(in, arena, "protocol name");
        protocols[i].metadata = kt_read_bytes(in, "protocol metadata");
    }
    return count;
}

static kt_status restore_member(kt_group *group, kt_reader *in, kt_arena *arena, kt_error *err)
{
    const char *id = read_name(in, arena, "member id");
    const char *instance_id = kt_read_string(in, arena, "instance id");
    const char *client_id = read_name(in, arena, "client id");
    const char *client_host = read_name(in, arena, "client host");
    int32_t session_timeout_ms = kt_read_i32(in, "session timeout");
    int32_t rebalance_timeout_ms = kt_read_i32(in, "rebalance timeout");
    kt_bytes assignment = kt_read_bytes(in, "assignment");
    kt_member_protocol protocols[KT_MAX_MEMBER_PROTOCOLS];
    size_t protocol_count = read_protocols(in, arena, protocols);
    if (!in->failed && kt_name_map_find(&group->members, id))
        kt_reader_fail(in, "member id", "is repeated");
    if (in->failed)
        return kt_reader_check(in, err);

    kt_member *member = kt_member_new(id, instance_id, client_id, client_host);
    if (!member || !kt_member_set_protocols(member, protocols, protocol_count) ||
        !kt_member_set_assignment(member, assignment) ||
        !kt_name_map_add(&group->members, member)) {
        kt_member_free(member);
        return kt_fail_nomem(err);
    }
    member->session_timeout_ms = session_timeout_ms;
    member->rebalance_timeout_ms = rebalance_timeout_ms;
    if (!group->leader)
        group->leader = member;
    kt_group_recount(group, member);
    kt_group_keep_alive(group, member, session_timeout_ms);
    member->restored = true;
    return KT_OK;
}

static kt_status restore(kt_group *group, kt_reader *in, kt_arena *arena, kt_error *err)
{
    const char *protocol_type = read_name(in, arena, "protocol type");
    group->generation = kt_read_i32(in, "generation");
    group->emptied_at = kt_read_i64(in, "time of emptying");
    const char *protocol = kt_read_string(in, arena, "protocol");
    size_t count = kt_read_count(in, 1, "member count");
    if (in->failed)
        return kt_reader_check(in, err);
    if (!(group->protocol_type = strdup(protocol_type)))
        return kt_fail_nomem(err);
    if (count == 0)
        return KT_OK;

    for (size_t i = 0; i < count; i++) {
        kt_status rc = restore_member(group, in, arena, err);
        if (rc != KT_OK)
            return rc;
    }
    if (!protocol || !kt_group_all_offer(group, protocol))
        return kt_fail(err, KT_ECORRUPT, "the members do not all offer the group's protocol");
    if (!(group->protocol = strdup(protocol)))
        return kt_fail_nomem(err);
    group->state = KT_GROUP_STABLE;
    return KT_OK;
}

kt_status kt_group_restore(kt_group *group, kt_bytes saved, kt_error *err)
{
    kt_arena arena = {0};
    kt_reader in = kt_reader_of(saved.data, saved.len);
    kt_status rc = restore(group, &in, &arena, err);
    kt_arena_free(&arena);
    return rc;
}
