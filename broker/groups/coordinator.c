/* Ties the groups and their store to the broker's loop, topics and syncs. */
#include "broker/groups/registry.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/throttle.h"
#include "broker/data_folder.h"
#include "broker/groups/retention.h"
#include "broker/partition/partition.h"
#include "broker/settings.h"
#include "broker/topics/catalog.h"

#include <event2/event.h>
#include <stdlib.h>
#include <string.h>

/* No partition's folder can have this name, which does not end in a number. */
#define STORE_FOLDER "group-offsets"

enum {
    RETRY_MS = 1000,
    WARNING_INTERVAL_MS = 10000
};

static void start_timer(struct event *timer, int64_t delay_ms)
{
    if (delay_ms < 0)
        delay_ms = 0;
    struct timeval delay = {delay_ms / 1000, delay_ms % 1000 * 1000};
    evtimer_add(timer, &delay);
}

static KT_PRINTF(2, 3) void warn(kt_coordinator *coordinator, const char *format, ...)
{
    if (!kt_throttle_allows(&coordinator->quiet_until, WARNING_INTERVAL_MS))
        return;
    va_list args;
    va_start(args, format);
    kt_vlog(coordinator->broker->logger, KT_LOG_WARNING, format, args);
    va_end(args);
}

/* Rewriting the store */

/* A rewrite syncs twice: the restatement, and then the new start offset, which frees the past. */
static void on_rewrite_synced(kt_sync_waiter *waiter, kt_status status)
{
    kt_coordinator *coordinator = waiter->context;
    kt_offset_store *store = &coordinator->store;
    bool is_restated = store->phase == KT_REWRITE_COPIED &&
                       kt_seglog_durable_offset(store->log) >= store->restated_to;
    if (status == KT_OK && is_restated) {
        kt_error err;
        if ((status = kt_offset_store_drop_past(store, &err)) == KT_OK)
            kt_sync_force(coordinator->sync_queue, store->restated_to, waiter);
        else
            warn(coordinator, "cannot shorten the log of group offsets: %s", err.message);
    }
    start_timer(coordinator->rewrite_timer, status == KT_OK ? 0 : RETRY_MS);
}

static void on_rewrite_timer(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    kt_coordinator *coordinator = context;
    kt_offset_store *store = &coordinator->store;
    if (store->phase == KT_REWRITE_COPYING) {
        kt_error err;
        bool failed = kt_offset_store_copy(store, &err) != KT_OK;
        if (failed)
            warn(coordinator, "cannot rewrite the log of group offsets: %s", err.message);
        start_timer(coordinator->rewrite_timer, failed ? RETRY_MS : 0);
    } else if (store->phase == KT_REWRITE_COPIED && !coordinator->rewrite_waiter.queue &&
               !kt_sync_force(coordinator->sync_queue, store->restated_to,
                              &coordinator->rewrite_waiter)) {
        on_rewrite_synced(&coordinator->rewrite_waiter, KT_OK);
    }
}

static void rewrite_if_due(kt_coordinator *coordinator)
{
    if (coordinator->store.phase == KT_REWRITE_COPYING &&
        !evtimer_pending(coordinator->rewrite_timer, NULL))
        start_timer(coordinator->rewrite_timer, 0);
}

int16_t kt_coordinator_write(kt_coordinator *coordinator, const char *group, kt_change *change)
{
    kt_error err;
    kt_status rc = kt_offset_store_write(&coordinator->store, change, &err);
    if (rc == KT_OK) {
        rewrite_if_due(coordinator);
        return KT_ERR_NONE;
    }
    warn(coordinator, "cannot store a change to group '%s': %s", KT_SHOW(group), err.message);
    return rc == KT_EFULL ? KT_ERR_INVALID_COMMIT_OFFSET_SIZE : KT_ERR_COORDINATOR_NOT_AVAILABLE;
}

/* The groups' host */

static void on_group_timer(evutil_socket_t fd, short events, void *group)
{
    (void)fd, (void)events;
    kt_group_tick(group);
}

static void schedule_group(kt_group *group)
{
    start_timer(group->timer, group->wake_at - kt_now_ms());
}

/* Nobody waits for this to be durable: members that a restart has lost simply join again. */
static void store_membership(kt_group *group)
{
    kt_coordinator *coordinator = group->host->context;
    kt_log(coordinator->broker->logger, KT_LOG_INFO, "group '%s' is %s: generation %d, %zu members",
           KT_SHOW(group->name), kt_group_state_name(group->state), group->generation,
           group->members.count);
    kt_writer saved = {0};
    kt_group_save(group, &saved);
    kt_change change;
    kt_change_begin(&change, &coordinator->store.table, group->name);
    kt_change_set_membership(&change, (kt_bytes){saved.data, saved.len});
    if (saved.failed)
        kt_writer_fail(&change.out, saved.failed);
    kt_coordinator_write(coordinator, group->name, &change);
    kt_writer_free(&saved);
}

static void report_member(const kt_group *group, const char *member_id, const char *event)
{
    const kt_coordinator *coordinator = group->host->context;
    kt_log(coordinator->broker->logger, KT_LOG_INFO, "group '%s': member '%s' %s",
           KT_SHOW(group->name), KT_SHOW(member_id), event);
}

static kt_uuid random_id(void)
{
    kt_uuid id;
    evutil_secure_rng_get_bytes(id.bytes, sizeof id.bytes);
    return id;
}

/* The set of groups */

static void free_group(kt_group *group)
{
    if (group && group->timer)
        event_free(group->timer);
    kt_group_free(group);
}

static kt_group *add_group(kt_coordinator *coordinator, const char *name)
{
    kt_group *group = kt_group_new(&coordinator->host, name);
    if (group && (group->timer = evtimer_new(coordinator->broker->loop, on_group_timer, group)) &&
        kt_name_map_add(&coordinator->groups, group))
        return group;
    free_group(group);
    return NULL;
}

kt_group *kt_coordinator_find(const kt_coordinator *coordinator, const char *name)
{
    return kt_name_map_find(&coordinator->groups, name);
}

int16_t kt_coordinator_find_or_create(kt_coordinator *coordinator, const char *name, kt_group **out)
{
    if ((*out = kt_coordinator_find(coordinator, name)))
        return KT_ERR_NONE;
    if (coordinator->groups.count >= KT_MAX_GROUPS ||
        coordinator->host.bytes > KT_MAX_MEMBER_BYTES) {
        warn(coordinator,
             "cannot create group '%s': the %zu groups are at their limit; delete unused ones",
             KT_SHOW(name), coordinator->groups.count);
        return KT_ERR_POLICY_VIOLATION;
    }
    *out = add_group(coordinator, name);
    return *out ? KT_ERR_NONE : KT_ERR_COORDINATOR_NOT_AVAILABLE;
}

int16_t kt_coordinator_delete(kt_coordinator *coordinator, kt_group *group)
{
    kt_change change;
    kt_change_begin(&change, &coordinator->store.table, group->name);
    if (change.group)
        kt_change_delete_group(&change);
    int16_t error = kt_coordinator_write(coordinator, group->name, &change);
    if (!error) {
        kt_name_map_remove(&coordinator->groups, group->name);
        free_group(group);
    }
    return error;
}

static void on_expiry_timer(evutil_socket_t fd, short events, void *context)
{
    (void)fd, (void)events;
    kt_coordinator *coordinator = context;
    const kt_broker_settings *settings = coordinator->broker->settings;
    int64_t retention_ms = settings->offsets_retention_minutes * 60 * 1000;
    for (size_t i = coordinator->groups.count; i-- > 0;) {
        kt_group *group = coordinator->groups.items[i];
        kt_change change;
        kt_change_begin(&change, &coordinator->store.table, group->name);
        bool is_unused = kt_expire_offsets(group, retention_ms, kt_epoch_ms(), &change);
        if (change.entries > 0)
            kt_log(coordinator->broker->logger, KT_LOG_INFO,
                   "group '%s': removing offsets that are past their retention",
                   KT_SHOW(group->name));
        if (!kt_coordinator_write(coordinator, group->name, &change) && is_unused)
            kt_coordinator_delete(coordinator, group);
    }
    start_timer(coordinator->expiry_timer, settings->offsets_retention_check_interval_ms);
}

void kt_coordinator_topic_deleted(kt_coordinator *coordinator, const char *topic)
{
    kt_offset_table *table = &coordinator->store.table;
    for (size_t i = 0; i < table->groups.count; i++) {
        kt_stored_group *group = table->groups.items[i];
        kt_stored_topic *stored = kt_name_map_find(&group->topics, topic);
        if (stored)
            kt_offset_table_drop_topic(table, group, stored);
    }
}

/* Opening and closing */

static void drop_deleted_topics(kt_coordinator *coordinator, kt_stored_group *group)
{
    for (size_t i = group->topics.count; i-- > 0;) {
        kt_stored_topic *stored = group->topics.items[i];
        const kt_topic *topic =
            kt_catalog_find(coordinator->broker->catalog, kt_span_of(stored->name));
        if (!topic || memcmp(topic->id, stored->id.bytes, sizeof topic->id) != 0)
            kt_offset_table_drop_topic(&coordinator->store.table, group, stored);
    }
}

static kt_status restore_groups(kt_coordinator *coordinator, kt_error *err)
{
    const kt_name_map *stored_groups = &coordinator->store.table.groups;
    for (size_t i = 0; i < stored_groups->count; i++) {
        kt_stored_group *stored = stored_groups->items[i];
        drop_deleted_topics(coordinator, stored);
        kt_group *group = add_group(coordinator, stored->name);
        if (!group)
            return kt_fail_nomem(err);
        kt_status rc =
            stored->membership.len ? kt_group_restore(group, stored->membership, err) : KT_OK;
        if (rc != KT_OK)
            return kt_wrap(err, rc, "restore group '%s'", KT_SHOW(stored->name));
    }
    return KT_OK;
}

static kt_status open_store(kt_coordinator *coordinator, kt_error *err)
{
    static const kt_offset_store_limits limits = {
        .max_bytes = KT_MAX_STORED_BYTES, .slack_bytes = 2 << 20, .step_bytes = 256 << 10};
    const kt_broker *broker = coordinator->broker;
    kt_storage *storage = kt_partitions_storage(broker->partitions);
    kt_buffer dir = {0};
    kt_buffer_printf(&dir, "%s/" STORE_FOLDER, broker->folder.path);
    const char *path = kt_buffer_text(&dir);
    kt_status rc = dir.failed
                       ? kt_fail_nomem(err)
                       : kt_offset_store_open(&coordinator->store, storage, path, &limits, err);
    kt_buffer_free(&dir);
    if (rc != KT_OK)
        return rc;
    coordinator->sync_queue = kt_sync_queue_open(kt_partitions_syncer(broker->partitions),
                                                 coordinator->store.log, STORE_FOLDER);
    return coordinator->sync_queue ? KT_OK : kt_fail_nomem(err);
}

static kt_group_host make_host(kt_coordinator *coordinator, const kt_broker_settings *settings)
{
    size_t max_members = (size_t)settings->group_max_size;
    return (kt_group_host){
        .initial_delay_ms = settings->group_initial_rebalance_delay_ms,
        .max_members = max_members < KT_MAX_GROUP_MEMBERS ? max_members : KT_MAX_GROUP_MEMBERS,
        .max_bytes = KT_MAX_MEMBER_BYTES,
        .context = coordinator,
        .now_ms = kt_now_ms,
        .epoch_ms = kt_epoch_ms,
        .random_id = random_id,
        .answer_join = kt_answer_join_group,
        .answer_sync = kt_answer_sync_group,
        .schedule = schedule_group,
        .settled = store_membership,
        .report = report_member,
    };
}

kt_status kt_coordinator_open(kt_broker *broker, kt_coordinator **out, kt_error *err)
{
    *out = NULL;
    kt_coordinator *coordinator = malloc(sizeof *coordinator);
    if (!coordinator)
        return kt_fail_nomem(err);
    *coordinator = (kt_coordinator){
        .broker = broker,
        .host = make_host(coordinator, broker->settings),
        .rewrite_waiter = {.done = on_rewrite_synced, .context = coordinator},
        .rewrite_timer = evtimer_new(broker->loop, on_rewrite_timer, coordinator),
        .expiry_timer = evtimer_new(broker->loop, on_expiry_timer, coordinator),
    };
    kt_status rc = coordinator->rewrite_timer && coordinator->expiry_timer
                       ? open_store(coordinator, err)
                       : kt_fail_nomem(err);
    if (rc != KT_OK || (rc = restore_groups(coordinator, err)) != KT_OK) {
        kt_coordinator_close(coordinator, NULL);
        return rc;
    }
    start_timer(coordinator->expiry_timer, broker->settings->offsets_retention_check_interval_ms);
    rewrite_if_due(coordinator);
    *out = coordinator;
    return KT_OK;
}

kt_status kt_coordinator_close(kt_coordinator *coordinator, kt_error *err)
{
    if (!coordinator)
        return KT_OK;
    kt_status rc = KT_OK;
    if (coordinator->sync_queue) {
        kt_sync_cancel(&coordinator->rewrite_waiter);
        kt_sync_queue_close(coordinator->sync_queue);
        if ((rc = kt_seglog_sync(coordinator->store.log, err)) == KT_OK)
            rc = kt_seglog_checkpoint(coordinator->store.log, err);
    }
    for (size_t i = 0; i < coordinator->groups.count; i++)
        free_group(coordinator->groups.items[i]);
    kt_name_map_free(&coordinator->groups);
    kt_offset_store_close(&coordinator->store);
    if (coordinator->rewrite_timer)
        event_free(coordinator->rewrite_timer);
    if (coordinator->expiry_timer)
        event_free(coordinator->expiry_timer);
    free(coordinator);
    return rc;
}
