/* A group's members and their memory. Private to the state machine. */
#pragma once

#include "broker/groups/group.h"

/* Each argument but `id` may be NULL. NULL when out of memory. */
kt_member *kt_member_new(const char *id, const char *instance_id, const char *client_id,
                         const char *client_host);
void kt_member_free(kt_member *member);

/* These copy. False, with nothing changed, when out of memory. */
bool kt_member_set_protocols(kt_member *member, const kt_member_protocol *protocols, size_t count);
bool kt_member_set_assignment(kt_member *member, kt_bytes assignment);

size_t kt_protocols_size(const kt_member_protocol *protocols, size_t count);
bool kt_member_has_protocols(const kt_member *member, const kt_member_protocol *protocols,
                             size_t count);

/* Whether the group may grow by `bytes`. */
bool kt_group_has_room(const kt_group *group, size_t bytes);

/* Brings the group's and the host's byte counts up to date with a member that is new or changed. */
void kt_group_recount(kt_group *group, kt_member *member);

void kt_group_clear_assignments(kt_group *group);

/* Takes a member out of `map`, one of the group's two, and frees it. */
void kt_group_discard(kt_group *group, kt_name_map *map, kt_member *member);

kt_member *kt_group_find_instance(const kt_group *group, const char *instance_id);

/* Finds the sender of a request, unless it is unknown or fenced. */
int16_t kt_group_identify(const kt_group *group, const char *member_id, const char *instance_id,
                          kt_member **out);

bool kt_group_all_offer(const kt_group *group, const char *protocol);

/* The common protocol that most members like best. The group must have members. */
const char *kt_group_vote(const kt_group *group);
