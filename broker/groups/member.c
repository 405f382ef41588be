#include "broker/groups/member.h"

#include <stdlib.h>
#include <string.h>

static bool copy_text(char **to, const char *text)
{
    *to = text ? strdup(text) : NULL;
    return *to || !text;
}

kt_member *kt_member_new(const char *id, const char *instance_id, const char *client_id,
                         const char *client_host)
{
    kt_member *member = calloc(1, sizeof *member);
    if (member && copy_text(&member->id, id) && copy_text(&member->instance_id, instance_id) &&
        copy_text(&member->client_id, client_id) && copy_text(&member->client_host, client_host))
        return member;
    kt_member_free(member);
    return NULL;
}

void kt_member_free(kt_member *member)
{
    if (!member)
        return;
    free(member->id);
    free(member->instance_id);
    free(member->client_id);
    free(member->client_host);
    free(member->protocols);
    free(member->assignment);
    free(member);
}

size_t kt_protocols_size(const kt_member_protocol *protocols, size_t count)
{
    size_t size = count * sizeof *protocols;
    for (size_t i = 0; i < count; i++)
        size += strlen(protocols[i].name) + 1 + protocols[i].metadata.len;
    return size;
}

bool kt_member_set_protocols(kt_member *member, const kt_member_protocol *protocols, size_t count)
{
    kt_member_protocol *copies = count ? malloc(kt_protocols_size(protocols, count)) : NULL;
    if (!copies)
        return false;
    char *next = (char *)(copies + count);
    for (size_t i = 0; i < count; i++) {
        kt_bytes metadata = protocols[i].metadata;
        copies[i].name = next;
        next = stpcpy(next, protocols[i].name) + 1;
        copies[i].metadata = (kt_bytes){next, metadata.len};
        if (metadata.len)
            next = mempcpy(next, metadata.data, metadata.len);
    }
    free(member->protocols);
    member->protocols = copies;
    member->protocol_count = count;
    return true;
}

bool kt_member_set_assignment(kt_member *member, kt_bytes assignment)
{
    void *copy = NULL;
    if (assignment.len) {
        if (!(copy = malloc(assignment.len)))
            return false;
        memcpy(copy, assignment.data, assignment.len);
    }
    free(member->assignment);
    member->assignment = copy;
    member->assignment_len = assignment.len;
    return true;
}

bool kt_member_has_protocols(const kt_member *member, const kt_member_protocol *protocols,
                             size_t count)
{
    if (member->protocol_count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        kt_bytes held = member->protocols[i].metadata;
        kt_bytes given = protocols[i].metadata;
        if (strcmp(member->protocols[i].name, protocols[i].name) != 0 || held.len != given.len ||
            (held.len && memcmp(held.data, given.data, held.len) != 0))
            return false;
    }
    return true;
}

const kt_member_protocol *kt_member_find_protocol(const kt_member *member, const char *name)
{
    for (size_t i = 0; i < member->protocol_count; i++)
        if (strcmp(member->protocols[i].name, name) == 0)
            return &member->protocols[i];
    return NULL;
}

bool kt_group_has_room(const kt_group *group, size_t bytes)
{
    return bytes == 0 || (group->bytes + bytes <= KT_MAX_GROUP_BYTES &&
                          group->host->bytes + bytes <= group->host->max_bytes);
}

static void count_as(kt_group *group, kt_member *member, size_t bytes)
{
    group->bytes = group->bytes - member->bytes + bytes;
    group->host->bytes = group->host->bytes - member->bytes + bytes;
    member->bytes = bytes;
}

static size_t text_size(const char *text)
{
    return text ? strlen(text) + 1 : 0;
}

void kt_group_recount(kt_group *group, kt_member *member)
{
    size_t names = text_size(member->id) + text_size(member->instance_id) +
                   text_size(member->client_id) + text_size(member->client_host);
    size_t protocols = kt_protocols_size(member->protocols, member->protocol_count);
    count_as(group, member, sizeof *member + names + protocols + member->assignment_len);
}

void kt_group_clear_assignments(kt_group *group)
{
    for (size_t i = 0; i < group->members.count; i++) {
        kt_member_set_assignment(group->members.items[i], kt_text(""));
        kt_group_recount(group, group->members.items[i]);
    }
}

void kt_group_discard(kt_group *group, kt_name_map *map, kt_member *member)
{
    count_as(group, member, 0);
    kt_name_map_remove(map, member->id);
    if (group->leader == member)
        group->leader = map->count ? map->items[0] : NULL;
    kt_member_free(member);
}

static bool is_instance(const kt_member *member, const char *instance_id)
{
    return member->instance_id && strcmp(member->instance_id, instance_id) == 0;
}

kt_member *kt_group_find_instance(const kt_group *group, const char *instance_id)
{
    for (size_t i = 0; instance_id && i < group->members.count; i++)
        if (is_instance(group->members.items[i], instance_id))
            return group->members.items[i];
    return NULL;
}

kt_member *kt_group_find_waiter(const kt_group *group, const void *waiter)
{
    for (size_t i = 0; i < group->members.count; i++) {
        kt_member *member = group->members.items[i];
        if (member->waiter == waiter)
            return member;
    }
    return NULL;
}

int16_t kt_group_identify(const kt_group *group, const char *member_id, const char *instance_id,
                          kt_member **out)
{
    *out = kt_name_map_find(&group->members, member_id);
    if (*out && (!instance_id || is_instance(*out, instance_id)))
        return KT_ERR_NONE;
    /* Fencing is fatal to a client, and a crash may have lost the id that replaced a stored one. */
    const kt_member *holder = kt_group_find_instance(group, instance_id);
    return holder && !holder->restored ? KT_ERR_FENCED_INSTANCE_ID : KT_ERR_UNKNOWN_MEMBER_ID;
}

bool kt_group_all_offer(const kt_group *group, const char *protocol)
{
    for (size_t i = 0; i < group->members.count; i++)
        if (!kt_member_find_protocol(group->members.items[i], protocol))
            return false;
    return true;
}

/* Every common protocol is one of the leader's, whose order also breaks a tie. */
const char *kt_group_vote(const kt_group *group)
{
    const kt_member *leader = group->leader;
    bool common[KT_MAX_MEMBER_PROTOCOLS] = {0};
    size_t votes[KT_MAX_MEMBER_PROTOCOLS] = {0};
    for (size_t i = 0; i < leader->protocol_count; i++)
        common[i] = kt_group_all_offer(group, leader->protocols[i].name);

    for (size_t i = 0; i < group->members.count; i++) {
        const kt_member *voter = group->members.items[i];
        for (size_t rank = 0; rank < voter->protocol_count; rank++) {
            const kt_member_protocol *choice =
                kt_member_find_protocol(leader, voter->protocols[rank].name);
            if (choice && common[choice - leader->protocols]) {
                votes[choice - leader->protocols]++;
                break;
            }
        }
    }

    size_t winner = 0;
    for (size_t i = 1; i < leader->protocol_count; i++)
        if (votes[i] > votes[winner])
            winner = i;
    return leader->protocols[winner].name;
}
