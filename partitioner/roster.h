/* A caller's kt_assignor_group, checked and put in the order that the assignors walk it. */
#pragma once

#include <kt/assignor.h>

#include <stdbool.h>

typedef struct {
    kt_assignor_member given;
    int32_t index; /* in the caller's array */
} kt_roster_member;

typedef struct {
    kt_assignor_topic given;
    size_t first;        /* where its partitions start in the caller's `owners` */
    size_t *subscribers; /* places in the roster's `members`, ascending */
    size_t subscriber_count;
    size_t subscriber_capacity;
} kt_roster_topic;

typedef struct {
    kt_roster_member *members; /* static ones by instance id, then the others by id */
    size_t member_count;
    kt_roster_topic *topics; /* by name */
    size_t topic_count;
    size_t partition_count;
} kt_roster;

/* Without `static_first`, instance ids are ignored. Free the roster whatever the result. */
kt_status kt_roster_build(kt_roster *roster, const kt_assignor_group *group, bool static_first,
                          kt_error *err);
void kt_roster_free(kt_roster *roster);
