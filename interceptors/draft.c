#include "interceptors/draft.h"

#include "base/topology.h"

#include <stdlib.h>

/* The protocol counts bytes in 32 signed bits. */
#define MAX_BYTES ((size_t)INT32_MAX)

struct kt_draft_block {
    struct kt_draft_block *next;
    alignas(kt_header) char data[];
};

void kt_draft_init(kt_draft *draft, const kt_record *record)
{
    draft->now = (kt_draft_state){.record = *record};
    draft->blocks = NULL;
    draft->scratch_used = 0;
}

void kt_draft_release(kt_draft *draft)
{
    while (draft->blocks) {
        struct kt_draft_block *block = draft->blocks;
        draft->blocks = block->next;
        free(block);
    }
}

bool kt_draft_owns_payload(const kt_draft *draft)
{
    return draft->now.owns_payload;
}

const kt_record *kt_draft_record(const kt_draft *draft)
{
    return &draft->now.record;
}

/* Memory that lasts until the release. Not NULL for a size of 0: empty differs from null. */
static void *allocate(kt_draft *draft, size_t size)
{
    size_t padded = (size + alignof(kt_header) - 1) & ~(alignof(kt_header) - 1);
    if (padded <= sizeof draft->scratch - draft->scratch_used) {
        void *memory = draft->scratch + draft->scratch_used;
        draft->scratch_used += padded;
        return memory;
    }
    struct kt_draft_block *block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    block->next = draft->blocks;
    draft->blocks = block;
    return block->data;
}

/* Leaves `copy` alone on failure. */
static kt_status copy_bytes(kt_draft *draft, kt_bytes bytes, kt_bytes *copy)
{
    if (!bytes.data && bytes.len > 0)
        return KT_EINVAL;
    if (bytes.len > MAX_BYTES)
        return KT_ETOOLARGE;
    if (bytes.data) {
        void *data = allocate(draft, bytes.len);
        if (!data)
            return KT_ENOMEM;
        bytes.data = memcpy(data, bytes.data, bytes.len);
    }
    *copy = bytes;
    return KT_OK;
}

static kt_status copy_text(kt_draft *draft, const char *text, const char **copy)
{
    kt_bytes bytes;
    kt_status rc = copy_bytes(draft, (kt_bytes){text, strlen(text) + 1}, &bytes);
    if (rc == KT_OK)
        *copy = bytes.data;
    return rc;
}

kt_status kt_draft_set_topic(kt_draft *draft, const char *topic)
{
    if (!topic || kt_topic_name_check(topic, NULL) != KT_OK)
        return KT_EINVAL;
    return copy_text(draft, topic, &draft->now.record.topic);
}

static void set_flag(kt_record *record, uint32_t flag, bool on)
{
    record->flags = on ? record->flags | flag : record->flags & ~flag;
}

kt_status kt_draft_set_partition(kt_draft *draft, int32_t partition)
{
    if (partition < -1)
        return KT_EINVAL;
    set_flag(&draft->now.record, KT_RECORD_PARTITION, partition >= 0);
    draft->now.record.partition = partition >= 0 ? partition : 0;
    return KT_OK;
}

kt_status kt_draft_set_timestamp(kt_draft *draft, int64_t timestamp_ms)
{
    if (timestamp_ms < -1)
        return KT_EINVAL;
    set_flag(&draft->now.record, KT_RECORD_TIMESTAMP, timestamp_ms >= 0);
    draft->now.record.timestamp_ms = timestamp_ms >= 0 ? timestamp_ms : 0;
    return KT_OK;
}

static kt_status set_payload(kt_draft *draft, kt_bytes bytes, kt_bytes *field)
{
    kt_status rc = copy_bytes(draft, bytes, field);
    if (rc == KT_OK)
        draft->now.owns_payload = true;
    return rc;
}

kt_status kt_draft_set_key(kt_draft *draft, kt_bytes key)
{
    return set_payload(draft, key, &draft->now.record.key);
}

kt_status kt_draft_set_value(kt_draft *draft, kt_bytes value)
{
    return set_payload(draft, value, &draft->now.record.value);
}

kt_status kt_draft_prefix_value(kt_draft *draft, kt_bytes prefix)
{
    kt_bytes *value = &draft->now.record.value;
    if (prefix.len > MAX_BYTES || value->len > MAX_BYTES - prefix.len)
        return KT_ETOOLARGE;
    char *joined = allocate(draft, prefix.len + value->len);
    if (!joined)
        return KT_ENOMEM;
    memcpy(joined, prefix.data, prefix.len);
    if (value->data)
        memcpy(joined + prefix.len, value->data, value->len);
    *value = (kt_bytes){joined, prefix.len + value->len};
    draft->now.owns_payload = true;
    return KT_OK;
}

/* Moves the headers to a new array with room to grow, less those named `except` (optional). */
static kt_status rebuild_headers(kt_draft *draft, const char *except)
{
    kt_record *record = &draft->now.record;
    size_t capacity = record->header_count * 2 + 4;
    kt_header *headers = allocate(draft, capacity * sizeof *headers);
    if (!headers)
        return KT_ENOMEM;

    size_t count = 0;
    for (size_t i = 0; i < record->header_count; i++) {
        if (!except || strcmp(record->headers[i].name, except) != 0)
            headers[count++] = record->headers[i];
    }
    record->headers = draft->now.headers = headers;
    record->header_count = count;
    record->header_size = sizeof *headers;
    draft->now.header_capacity = capacity;
    return KT_OK;
}

kt_status kt_draft_add_header(kt_draft *draft, const char *name, kt_bytes value)
{
    if (!name)
        return KT_EINVAL;
    kt_draft_state *now = &draft->now;
    kt_header header;
    kt_status rc = copy_text(draft, name, &header.name);
    if (rc == KT_OK)
        rc = copy_bytes(draft, value, &header.value);
    if (rc == KT_OK && now->record.header_count >= now->header_capacity)
        rc = rebuild_headers(draft, NULL);
    if (rc == KT_OK)
        now->headers[now->record.header_count++] = header;
    return rc;
}

bool kt_draft_has_header(const kt_draft *draft, const char *name)
{
    const kt_record *record = &draft->now.record;
    for (size_t i = 0; i < record->header_count; i++) {
        if (strcmp(record->headers[i].name, name) == 0)
            return true;
    }
    return false;
}

kt_status kt_draft_remove_headers(kt_draft *draft, const char *name)
{
    if (!name)
        return KT_EINVAL;
    return kt_draft_has_header(draft, name) ? rebuild_headers(draft, name) : KT_OK;
}
