/*
 * Fetch. It first finds where each partition's records are, which holds no descriptor and reads no
 * records. If they are too few it lets go, and waits for appends; otherwise large runs are sent
 * from their files, and small ones are copied into the response.
 *
 * There are no sessions: session id 0 tells a client to keep sending full requests.
 */
#include "broker/partition/access.h"
#include "broker/requests/handlers.h"
#include "broker/settings.h"
#include "protocol/error_code.h"
#include "protocol/messages/data.h"

#include <event2/event.h>
#include <event2/event_struct.h>

#define READ_COMMITTED 1
#define FIRST_VERSION_WITH_STORAGE_ERROR 6

#define SENDFILE_MIN_BYTES ((size_t)16 << 10) /* below it, a copy is cheaper than a system call */
#define MAX_COPIED_BYTES ((size_t)4 << 20)    /* in one response, beyond its first batch */
#define MAX_FILES 64                          /* that one response keeps open */

/* One partition of the request. */
typedef struct {
    kt_watcher watcher;
    const char *topic;
    const kt_fetch_request_partition *asked;
    kt_fetch_response_partition *answer;
    kt_partition *partition; /* only within one turn of the loop */
    kt_region region;
    kt_file_region source;
    bool pinned;
} slot;

typedef struct {
    kt_request *request;
    kt_partitions *partitions;
    slot *slots;
    size_t count;
    size_t missing; /* bytes still to come before min_bytes is met */
    struct event wake;
} fetch;

static size_t at_least_0(int64_t value)
{
    return value > 0 ? (size_t)value : 0;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static void refuse(const fetch *self, slot *each, int16_t code)
{
    if (code == KT_ERR_KAFKA_STORAGE_ERROR &&
        self->request->version < FIRST_VERSION_WITH_STORAGE_ERROR)
        code = KT_ERR_NOT_LEADER_OR_FOLLOWER; /* which those clients know to retry */
    kt_fetch_response_partition *answer = each->answer;
    answer->error_code = code;
    answer->high_watermark = answer->last_stable_offset = answer->log_start_offset = -1;
}

/* Fills in the partition's offsets. False if the answer is final, without records. */
static bool check_position(const fetch *self, slot *each)
{
    const kt_fetch_request *body = self->request->body;
    const kt_fetch_request_partition *asked = each->asked;
    kt_fetch_response_partition *answer = each->answer;
    /* In Kafka's Fetch alone, any negative epoch stands for none. */
    int32_t epoch = asked->current_leader_epoch < 0 ? -1 : asked->current_leader_epoch;
    int16_t code = kt_partition_lookup(self->request->broker, each->topic, asked->partition, epoch,
                                       &each->partition);
    answer->aborted_transactions.is_null = each->partition != NULL;
    if (code != KT_ERR_NONE) {
        refuse(self, each, code);
        return false;
    }
    int64_t start = kt_partition_start_offset(each->partition);
    int64_t end = kt_partition_end_offset(each->partition);
    answer->high_watermark = answer->last_stable_offset = end;
    answer->log_start_offset = start;

    if (asked->last_fetched_epoch == KT_LEADER_EPOCH && asked->fetch_offset > end) {
        answer->diverging_epoch.epoch = KT_LEADER_EPOCH;
        answer->diverging_epoch.end_offset = end;
        return false;
    }
    if (asked->fetch_offset < start || asked->fetch_offset > end ||
        asked->last_fetched_epoch > KT_LEADER_EPOCH) {
        refuse(self, each, KT_ERR_OFFSET_OUT_OF_RANGE);
        return false;
    }
    answer->aborted_transactions.is_null = body->isolation_level != READ_COMMITTED;
    return true;
}

/* False if waiting cannot improve this partition's answer. */
static bool locate_one(const fetch *self, slot *each, size_t room, bool first)
{
    if (!check_position(self, each))
        return false;
    int64_t end = each->answer->high_watermark;
    if (each->asked->fetch_offset == end)
        return true;
    size_t limit = smaller(room, at_least_0(each->asked->partition_max_bytes));
    if (limit < KT_BATCH_HEADER_SIZE && !first)
        return false;

    kt_error err;
    if (kt_seglog_read(kt_partition_log(each->partition), each->asked->fetch_offset, limit, first,
                       &each->region, &err) != KT_OK) {
        each->region = (kt_region){0};
        refuse(self, each, kt_partition_storage_error(each->partition, &err));
        return false;
    }
    return each->region.next_offset >= end;
}

/*
 * Goes in the order of the request, as Kafka does: clients rotate that order to share the limit
 * fairly. True if the response is worth sending now.
 */
static bool locate(fetch *self)
{
    const kt_fetch_request *body = self->request->body;
    size_t limit = smaller(at_least_0(body->max_bytes),
                           at_least_0(self->request->broker->settings->fetch_max_bytes));
    size_t found = 0;
    bool can_improve = self->count > 0;
    for (size_t i = 0; i < self->count; i++) {
        slot *each = &self->slots[i];
        if (!locate_one(self, each, limit - smaller(found, limit), found == 0))
            can_improve = false;
        found += each->region.size;
    }
    size_t wanted = smaller(at_least_0(body->min_bytes),
                            at_least_0(self->request->broker->settings->fetch_max_bytes));
    self->missing = wanted - smaller(found, wanted);
    return !can_improve || self->missing == 0;
}

static void release_region(fetch *self, slot *each)
{
    if (each->pinned) {
        kt_file_unpin(each->region.file);
        kt_partitions_return_descriptor(self->partitions);
    }
    kt_file_release(each->region.file);
    each->region = (kt_region){0};
    each->pinned = false;
}

static void release_regions(void *context)
{
    fetch *self = context;
    for (size_t i = 0; i < self->count; i++)
        release_region(self, &self->slots[i]);
}

static bool attach_file(fetch *self, slot *each)
{
    if (!kt_partitions_take_descriptor(self->partitions))
        return false;
    int fd = kt_file_pin(each->region.file);
    if (fd < 0) {
        kt_partitions_return_descriptor(self->partitions);
        return false;
    }
    each->pinned = true;
    each->source = (kt_file_region){.fd = fd, .position = each->region.position};
    each->answer->records = (kt_records){.region = &each->source, .len = each->region.size};
    return true;
}

/* Copies the region, or as many of its batches as fit in `room`. Returns the bytes copied. */
static size_t attach_copy(fetch *self, slot *each, size_t room, bool first)
{
    kt_error err;
    kt_status rc = KT_OK;
    kt_region *region = &each->region;
    if (region->size > room) {
        release_region(self, each);
        if (room >= KT_BATCH_HEADER_SIZE)
            rc = kt_seglog_read(kt_partition_log(each->partition), each->asked->fetch_offset, room,
                                first, region, &err);
    }
    size_t size = rc == KT_OK ? region->size : 0;
    uint8_t *copy = size > 0 ? kt_arena_alloc(self->request->arena, size, 1) : NULL;
    if (copy)
        rc = kt_file_read_at(region->file, copy, size, region->position, &err);
    if (rc != KT_OK)
        refuse(self, each, kt_partition_storage_error(each->partition, &err));
    else if (copy)
        each->answer->records = (kt_records){.data = copy, .len = size};
    release_region(self, each);
    return each->answer->records.len;
}

static void reply(fetch *self)
{
    size_t files = 0, copied = 0;
    for (size_t i = 0; i < self->count; i++) {
        slot *each = &self->slots[i];
        if (each->region.size == 0)
            continue;
        if (each->region.size >= SENDFILE_MIN_BYTES && files < MAX_FILES && attach_file(self, each))
            files++;
        else
            copied += attach_copy(self, each, MAX_COPIED_BYTES - smaller(copied, MAX_COPIED_BYTES),
                                  files == 0 && copied == 0);
    }
    if (files > 0)
        kt_request_on_release(self->request, release_regions, self);
    kt_request_reply(self->request);
}

static void stop_waiting(kt_request *request, void *context)
{
    (void)request;
    fetch *self = context;
    event_del(&self->wake);
    for (size_t i = 0; i < self->count; i++)
        kt_partition_unwatch(&self->slots[i].watcher);
}

static void on_wait_over(kt_request *request, void *context)
{
    stop_waiting(request, context);
    locate(context);
    reply(context);
}

static void on_wake(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    on_wait_over(((fetch *)context)->request, context);
}

/* The answer is put off to the end of the loop's turn, when all of a Produce has been appended. */
static void on_grown(kt_watcher *watcher, size_t bytes)
{
    fetch *self = watcher->context;
    self->missing -= smaller(bytes, self->missing);
    if (self->missing == 0)
        event_active(&self->wake, 0, 0);
}

static void wait_for_records(fetch *self, int32_t max_wait_ms)
{
    release_regions(self);
    event_assign(&self->wake, self->request->broker->loop, -1, 0, on_wake, self);
    for (size_t i = 0; i < self->count; i++) {
        slot *each = &self->slots[i];
        each->watcher = (kt_watcher){.grown = on_grown, .context = self};
        kt_partition_watch(each->partition, &each->watcher);
    }
    kt_request_park(self->request, stop_waiting, self);
    kt_request_set_timeout(self->request, max_wait_ms, on_wait_over);
}

static void add_topic(fetch *self, const kt_fetch_request_topic *asked,
                      kt_fetch_response_topic *answer)
{
    answer->topic = asked->topic;
    kt_items_alloc(self->request->arena, &answer->partitions, asked->partitions.count);
    for (size_t p = 0; p < answer->partitions.count; p++) {
        slot *each = &self->slots[self->count++];
        each->topic = asked->topic;
        each->asked = &asked->partitions.items[p];
        each->answer = &answer->partitions.items[p];
        each->answer->partition_index = each->asked->partition;
        each->answer->records = (kt_records){0}; /* librdkafka rejects null */
    }
}

static fetch *lay_out(kt_request *request)
{
    const kt_fetch_request *body = request->body;
    kt_fetch_response *response = request->response;
    size_t count = 0;
    for (size_t t = 0; t < body->topics.count; t++)
        count += body->topics.items[t].partitions.count;

    fetch *self = kt_arena_alloc(request->arena, 1, sizeof *self);
    slot *slots = kt_arena_alloc(request->arena, count, sizeof *slots);
    if (!self || !slots)
        return NULL;
    self->request = request;
    self->partitions = request->broker->partitions;
    self->slots = slots;
    kt_items_alloc(request->arena, &response->responses, body->topics.count);
    for (size_t t = 0; t < response->responses.count; t++)
        add_topic(self, &body->topics.items[t], &response->responses.items[t]);
    return request->arena->failed ? NULL : self;
}

void kt_handle_fetch(kt_request *request)
{
    const kt_fetch_request *body = request->body;
    bool is_full_request = body->session_epoch == 0 || body->session_epoch == -1;
    if (!is_full_request) {
        ((kt_fetch_response *)request->response)->error_code = KT_ERR_FETCH_SESSION_ID_NOT_FOUND;
        kt_request_reply(request);
        return;
    }
    fetch *self = lay_out(request);
    if (!self)
        kt_request_disconnect(request, "out of memory");
    else if (locate(self) || body->max_wait_ms <= 0)
        reply(self);
    else
        wait_for_records(self, body->max_wait_ms);
}
