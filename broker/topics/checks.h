/* Checks that several of the requests about topics share. Each gives Kafka's error. */
#pragma once

#include "broker/topics/changes.h"

typedef enum {
    KT_ONLY,
    KT_FIRST_OF_SEVERAL,
    KT_REPEAT
} kt_occurrence;

/*
 * For each of `count` items, whether others have its name. `name_of` may return NULL for an item
 * that is to be left out. The result is in the request's arena; NULL when out of memory.
 */
kt_occurrence *kt_find_repeats(kt_request *request, size_t count,
                               const char *(*name_of)(kt_request *request, size_t index));

/* That a topic of this name may be created. */
bool kt_check_new_name(kt_request *request, const char *name, kt_verdict verdict);

bool kt_check_replication_factor(kt_request *request, int64_t factor, kt_verdict verdict);

/* That a partition is assigned to this broker and no other. */
bool kt_check_replicas(kt_request *request, const int32_t *ids, size_t count, kt_verdict verdict);

/* The names of Kafka's own topics, which clients would take for more than they are here. */
bool kt_is_reserved_name(const char *name);
