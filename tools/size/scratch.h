/* A topic that exists for one round of measuring. */
#pragma once

#include "cluster/client.h"

typedef struct {
    kt_client *admin; /* the caller sets these four */
    int timeout_ms;
    int32_t replication_factor; /* KT_BROKER_DEFAULT is replaced by what the broker chose */
    int64_t max_bytes;

    char name[64];
    bool may_exist;
    int32_t brokers;
} kt_scratch;

/* Returns once every partition has a leader. Call kt_scratch_remove after a failure too. */
kt_status kt_scratch_create(kt_scratch *scratch, int32_t partitions, kt_error *err);

/* Close its producers first, or the broker may create it again for them. Ignores stop requests. */
kt_status kt_scratch_remove(kt_scratch *scratch, kt_error *err);
