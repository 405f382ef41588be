/* What the writer of changes and the table that applies them agree on. */
#pragma once

#include "broker/groups/offset_table.h"

#include <string.h>

/* docs/broker-groups.md has the layout. */
enum {
    KT_CHANGE_VERSION = 1
};
enum {
    KT_CHANGE_TOPIC = 1,
    KT_CHANGE_COMMIT,
    KT_CHANGE_FORGET,
    KT_CHANGE_MEMBERSHIP,
    KT_CHANGE_DELETE_GROUP
};

/* What each part adds to the table's `bytes`. */

static inline size_t kt_stored_group_size(const char *name)
{
    enum {
        OVERHEAD = 192
    }; /* covers a batch's header too */
    return OVERHEAD + strlen(name);
}

static inline size_t kt_stored_topic_size(const char *name)
{
    return sizeof(kt_stored_topic) + strlen(name);
}

static inline size_t kt_stored_offset_size(const kt_committed *offset)
{
    return sizeof *offset + (offset->metadata ? strlen(offset->metadata) : 0);
}
