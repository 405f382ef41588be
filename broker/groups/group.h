/*
 * The membership of one group: Kafka's classic protocol as a state machine. It has no sockets,
 * files or clock; its host supplies those.
 *
 *     Empty -> PreparingRebalance -> CompletingRebalance -> Stable
 *       ^________|      ^__________________|__________________|
 *
 * Members wait for a JoinGroup answer only in PreparingRebalance, and for a SyncGroup answer only
 * in CompletingRebalance. All members always have a protocol in common. Every waiter is answered
 * exactly once unless it is forgotten. Results are Kafka's error codes.
 */
#pragma once

#include "broker/groups/name_map.h"
#include "protocol/message.h"

#define KT_MAX_GROUP_MEMBERS 10000
#define KT_MAX_MEMBER_PROTOCOLS 32
#define KT_MAX_GROUP_BYTES ((size_t)64 << 20)

typedef enum {
    KT_GROUP_EMPTY,
    KT_GROUP_PREPARING_REBALANCE,
    KT_GROUP_COMPLETING_REBALANCE,
    KT_GROUP_STABLE,
} kt_group_state;

typedef struct kt_group kt_group;
typedef kt_join_group_request_protocol kt_member_protocol;

typedef struct {
    char *id;
    char *instance_id; /* NULL unless it is a static member */
    char *client_id;
    char *client_host;
    int32_t session_timeout_ms;
    int32_t rebalance_timeout_ms;
    kt_member_protocol *protocols; /* most wanted first; one allocation with their contents */
    size_t protocol_count;
    void *assignment;
    size_t assignment_len;

    int64_t expires_at;
    bool is_new;    /* has not been part of a generation yet */
    bool restored;  /* from the store, and not heard from since */
    bool owes_sync; /* has sent no SyncGroup in this generation */
    bool waiting;   /* for an answer; stays set when its connection closes, as in Kafka */
    void *waiter;   /* whom to answer, or NULL */
    size_t bytes;   /* as counted against the limits */
} kt_member;

typedef struct {
    int16_t error;
    const char *member_id;
    const char *leader_id; /* this and the rest only without an error */
    bool lists_members;
    bool skip_assignment;
} kt_join_answer;

/* What all groups share. No hook may call back into a group, except to read it. */
typedef struct {
    int64_t initial_delay_ms;
    size_t max_members;
    size_t max_bytes; /* of all groups' names and members together */
    size_t bytes;

    void *context;
    int64_t (*now_ms)(void);
    int64_t (*epoch_ms)(void);
    kt_uuid (*random_id)(void);
    void (*answer_join)(void *waiter, const kt_group *group, const kt_join_answer *answer);
    void (*answer_sync)(void *waiter, const kt_group *group, int16_t error, kt_bytes assignment);
    void (*schedule)(kt_group *group); /* call kt_group_tick at the new `wake_at` */
    void (*settled)(kt_group *group);  /* it is Stable or Empty, and worth storing */
    void (*report)(const kt_group *group, const char *member_id, const char *event);
} kt_group_host;

struct kt_group {
    char *name;
    kt_group_host *host;
    void *timer; /* the host's */

    kt_group_state state;
    int32_t generation;
    char *protocol_type; /* NULL if it never had a member */
    char *protocol;      /* of this generation; NULL if that has no members */
    kt_member *leader;   /* NULL only without members */
    kt_name_map members;
    kt_name_map pending; /* were given an id by MEMBER_ID_REQUIRED, and have yet to use it */
    size_t bytes;
    int64_t emptied_at; /* wall clock; 0 if it never had a member */

    int64_t phase_ends_at; /* the time limit for joining, or for sending SyncGroup */
    int64_t wake_at;       /* no later than any deadline */
    struct {
        bool active;
        bool saw_newcomer;
        int64_t left_ms;
    } initial_delay;
};

/* NULL when out of memory. */
kt_group *kt_group_new(kt_group_host *host, const char *name);

/* Answers nobody. Accepts NULL. */
void kt_group_free(kt_group *group);

const char *kt_group_state_name(kt_group_state state);

typedef struct {
    const kt_join_group_request *body;
    int16_t version;
    const char *client_id;
    const char *client_host;
    void *waiter;
} kt_join;

/* Both answer through the host, during the call or later. */
void kt_group_join(kt_group *group, const kt_join *join);
void kt_group_sync(kt_group *group, const kt_sync_group_request *request, void *waiter);

/* The member on whose behalf `waiter` still waits, or NULL. Clear its `waiter` to forget it. */
kt_member *kt_group_find_waiter(const kt_group *group, const void *waiter);

int16_t kt_group_heartbeat(kt_group *group, const kt_heartbeat_request *request);

/* Sets each leaver's error code. However many leave, there is one rebalance. */
void kt_group_leave(kt_group *group, kt_leave_group_response_member *leavers, size_t count);

/* Whether the sender may commit offsets now. That counts as a heartbeat. */
int16_t kt_group_admit_commit(kt_group *group, const kt_offset_commit_request *request);

/* Acts on the deadlines that have passed. Harmless at any time. */
void kt_group_tick(kt_group *group);

/* NULL if the member does not offer that protocol. */
const kt_member_protocol *kt_member_find_protocol(const kt_member *member, const char *name);

/* A Stable or Empty group as bytes, and back into a new group. Sessions start afresh. */
void kt_group_save(const kt_group *group, kt_writer *out);
kt_status kt_group_restore(kt_group *group, kt_bytes saved, kt_error *err);
