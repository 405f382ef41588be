/*
 * What the directory knows of brokers and topics, and which answers it believes. No I/O, no lock.
 *
 * Brokers learn of changes at different times, so a later answer can be older news. One that
 * lowers a leader epoch, drops partitions or brings back a replaced topic id is doubted. A new
 * topic id means that the topic was made again, and its epochs start over. Brokers before 2.8 have
 * no ids, so news that nobody contradicts for KT_MAP_DOUBT_MS is believed after all.
 */
#pragma once

#include "base/topology.h"
#include "protocol/message.h"

enum {
    KT_MAP_MOST_BROKERS = 4096,
    KT_MAP_MOST_PARTITIONS = 200000, /* of a topic */
    KT_MAP_MOST_REPLICAS = 1024,     /* of a partition */
    KT_MAP_DOUBT_MS = 3000,
};

/* Requests are numbered from 1, in the order that they are sent. */
typedef struct kt_map_topic {
    kt_topic_info info; /* KT_EREPLICAS until it is described; its partitions outlast an error */
    int32_t *epochs;    /* the highest seen of each partition, or -1 */
    kt_uuid id, replaced_id;
    uint64_t wished;   /* the first request that can satisfy the latest wish */
    uint64_t answered; /* the request whose answer this is */
    int64_t answered_at;
    int waiters;           /* callers that block on its answer */
    int64_t doubted_since; /* or 0 */
    struct kt_map_topic *next_wanted;

    int32_t min_isr; /* 0 when unknown */
    bool wants_min_isr, asked_min_isr;
    int64_t min_isr_at; /* when a broker last answered that; or 0 */
} kt_map_topic;

/* Starts zeroed. */
typedef struct {
    kt_topology cluster;   /* brokers only */
    uint64_t answered;     /* the request that they are from */
    kt_map_topic **topics; /* by name; each lives as long as the map */
    size_t topic_count, topic_capacity;
    kt_map_topic *wanted; /* the list of those with an unanswered wish */
} kt_map;

void kt_map_clear(kt_map *map);

/* Adds the topic if it is new. NULL without memory. */
kt_map_topic *kt_map_enter(kt_map *map, const char *name);
kt_map_topic *kt_map_find(const kt_map *map, const char *name);

static inline bool kt_map_is_wanted(const kt_map_topic *topic)
{
    return topic->wished > topic->answered;
}

/* Makes the topic wanted until it has an answer to request `serial`, which is yet to be sent. */
void kt_map_wish(kt_map *map, kt_map_topic *topic, uint64_t serial);

typedef struct {
    bool changed;  /* a leader, an address or a topic's state */
    bool doubtful; /* stale, or it left out a topic: ask another broker */
} kt_map_news;

/* Takes the answer to request `serial`. KT_ECORRUPT, with nothing changed, for an absurd one. */
kt_status kt_map_learn(kt_map *map, const kt_metadata_response *answer, uint64_t serial,
                       int64_t now, kt_map_news *news, kt_error *err);

/* A sealed copy of the brokers and of one topic, for the caller to clear; zeroed on failure. */
kt_status kt_map_copy(const kt_map *map, const kt_map_topic *topic, kt_topology *out,
                      kt_error *err);
