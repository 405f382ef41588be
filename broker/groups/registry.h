/* The coordinator as its request handlers see it. Results are Kafka's error codes. */
#pragma once

#include "broker/groups/coordinator.h"
#include "broker/groups/group.h"
#include "broker/groups/offset_store.h"
#include "broker/partition/syncer.h"
#include "broker/request.h"

#define KT_MAX_GROUPS 100000
#define KT_MAX_MEMBER_BYTES ((size_t)256 << 20)
#define KT_MAX_STORED_BYTES ((size_t)256 << 20)

/* A request can name one group any number of times, so its answer needs a limit of its own. */
#define KT_MAX_GROUP_ANSWER_BYTES ((size_t)256 << 20)

struct kt_coordinator {
    kt_broker *broker;
    kt_name_map groups; /* of kt_group; includes every group in the store */
    kt_group_host host;

    kt_offset_store store;
    kt_sync_queue *sync_queue;
    kt_sync_waiter rewrite_waiter;
    struct event *rewrite_timer;
    struct event *expiry_timer;
    int64_t quiet_until; /* warnings that clients can provoke are spaced out */
};

kt_group *kt_coordinator_find(const kt_coordinator *coordinator, const char *name);
int16_t kt_coordinator_find_or_create(kt_coordinator *coordinator, const char *name,
                                      kt_group **out);

/* Removes a group that has no members, with its offsets. */
int16_t kt_coordinator_delete(kt_coordinator *coordinator, kt_group *group);

/* Stores and frees a change to the named group. */
int16_t kt_coordinator_write(kt_coordinator *coordinator, const char *group, kt_change *change);

/* Puts `error` in place of every success in the request's response. */
typedef void kt_retract_fn(kt_request *request, int16_t error);

/* Replies once all that was written so far is durable; calls `retract` first if that fails. */
void kt_coordinator_reply_when_durable(kt_request *request, kt_retract_fn *retract);

/* After kt_group_join or kt_group_sync: parks the request, unless that has answered it. */
void kt_coordinator_park_if_waiting(kt_group *group, kt_request *request);

/* The hooks of kt_group_host whose waiter is a kt_request; each is in its handler's file. */
void kt_answer_join_group(void *waiter, const kt_group *group, const kt_join_answer *answer);
void kt_answer_sync_group(void *waiter, const kt_group *group, int16_t error, kt_bytes assignment);
