/* Which member of a consumer group gets which partition, as Kafka's own consumers decide it. */
#ifndef KT_ASSIGNOR_H
#define KT_ASSIGNOR_H

#include <kt/common.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kt_assignor {
    KT_ASSIGNOR_RANGE = 0,      /* Java's RangeAssignor, for members that name no rack */
    KT_ASSIGNOR_ROUNDROBIN = 1, /* Java's RoundRobinAssignor */
    /* The Scala consumer's, which dealt partitions in the order of their text's hashCode. */
    KT_ASSIGNOR_ROUNDROBIN_0_11 = 2, /* up to Kafka 0.11: "[topic,partition]" */
    KT_ASSIGNOR_ROUNDROBIN_1_1 = 3   /* in Kafka 1.0 and 1.1: "topic-partition" */
} kt_assignor;

typedef struct kt_assignor_topic {
    const char *name;
    size_t partition_count;
} kt_assignor_topic;

typedef struct kt_assignor_member {
    const char *id;            /* UTF-8 */
    const char *instance_id;   /* group.instance.id, or NULL */
    const char *const *topics; /* its subscription; names that the group lacks are ignored */
    size_t topic_count;
} kt_assignor_member;

/* Topics and members may come in any order. Names, ids and instance ids must each be distinct. */
typedef struct kt_assignor_group {
    size_t size; /* sizeof(kt_assignor_group) */
    const kt_assignor_topic *topics;
    size_t topic_count;
    size_t topic_size; /* sizeof(kt_assignor_topic) */
    const kt_assignor_member *members;
    size_t member_count;
    size_t member_size; /* sizeof(kt_assignor_member) */
} kt_assignor_group;

/*
 * Fills `owners` with one entry for each partition: those of topics[0] in ascending order, then
 * those of topics[1], and so on. An entry is an index into `members`, or -1 where no member
 * subscribes to the topic. `owner_count` must be the sum of the partition counts. Any thread.
 */
KT_API kt_status kt_assign(kt_assignor assignor, const kt_assignor_group *group, int32_t *owners,
                           size_t owner_count, kt_error *err);

#ifdef __cplusplus
}
#endif

#endif
