/* The directory's life, and the calls that never block. */
#include "producer/direct/directory_state.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cluster/undelivered.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    MIN_ISR_LIFE_MS = 5000
};

static kt_status start(kt_directory *directory, kt_error *err)
{
    directory->work_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    directory->interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (directory->work_fd < 0 || directory->interrupt_fd < 0)
        return kt_fail_errno(err, errno, "cannot create an eventfd");
    kt_status rc = kt_watch_find_brokers(&directory->watch, err);
    if (rc == KT_OK)
        rc = kt_contacts_init(&directory->contacts, &directory->watch, directory->dialer, err);
    if (rc == KT_OK)
        rc = kt_thread_start(&directory->thread, "kt-directory", kt_directory_run, directory, err);
    directory->has_thread = rc == KT_OK;
    return rc;
}

kt_status kt_directory_open(const kt_settings *settings, kt_dialer *dialer, int wake_fd,
                            kt_directory **out, kt_error *err)
{
    *out = NULL;
    kt_directory *directory = calloc(1, sizeof *directory);
    if (!directory)
        return kt_fail_nomem(err);
    directory->settings = settings;
    directory->dialer = dialer;
    directory->news_fd = wake_fd;
    directory->metadata_due = KT_NEVER;
    kt_watch_init(&directory->watch, settings);
    pthread_mutex_init(&directory->lock, NULL);
    kt_cond_init(&directory->learnt);
    kt_status rc = start(directory, err);
    if (rc == KT_OK)
        *out = directory;
    else
        kt_directory_close(directory);
    return rc;
}

void kt_directory_interrupt(kt_directory *directory)
{
    pthread_mutex_lock(&directory->lock);
    atomic_store(&directory->interrupted, true);
    pthread_cond_broadcast(&directory->learnt);
    pthread_mutex_unlock(&directory->lock);
    eventfd_write(directory->interrupt_fd, 1);
}

void kt_directory_close(kt_directory *directory)
{
    if (!directory)
        return;
    if (directory->has_thread) {
        atomic_store(&directory->stopping, true);
        eventfd_write(directory->work_fd, 1);
        pthread_join(directory->thread, NULL);
    }
    kt_contacts_destroy(&directory->contacts);
    kt_map_clear(&directory->map);
    kt_watch_destroy(&directory->watch);
    if (directory->work_fd >= 0)
        close(directory->work_fd);
    if (directory->interrupt_fd >= 0)
        close(directory->interrupt_fd);
    pthread_cond_destroy(&directory->learnt);
    pthread_mutex_destroy(&directory->lock);
    free(directory);
}

uint64_t kt_directory_version(const kt_directory *directory)
{
    return atomic_load(&directory->version);
}

static const kt_broker_info *leader_of(const kt_map *map, const kt_topic_info *topic,
                                       int32_t partition)
{
    if (topic->status != KT_OK || partition < 0 || partition >= topic->partition_count)
        return NULL;
    return kt_topology_broker(&map->cluster, topic->partitions[partition].leader);
}

kt_status kt_directory_leader(kt_directory *directory, const kt_route *route, int32_t partition,
                              kt_leader *leader, kt_error *err)
{
    leader->id = -1;
    pthread_mutex_lock(&directory->lock);
    kt_map_topic *topic = kt_map_find(&directory->map, route->name);
    kt_status status = topic ? topic->info.status : KT_EREPLICAS;
    const kt_broker_info *broker =
        topic ? leader_of(&directory->map, &topic->info, partition) : NULL;
    if (broker && kt_broker_address(broker, &leader->address, NULL) == KT_OK)
        leader->id = broker->id;
    pthread_mutex_unlock(&directory->lock);
    if (status == KT_EDENIED)
        return kt_fail(err, status, "the cluster's ACLs do not let this user use topic '%s'",
                       route->name);
    if (status == KT_EINVAL)
        return kt_fail(err, status, "topic %s: the cluster refuses that name", route->name);
    return KT_OK;
}

void kt_directory_refresh(kt_directory *directory, const kt_route *route)
{
    pthread_mutex_lock(&directory->lock);
    kt_map_topic *topic = kt_map_enter(&directory->map, route->name);
    if (topic) {
        kt_directory_wish(directory, topic, false);
        if (directory->settings->producer.acks == -1 && topic->info.status == KT_OK &&
            (!topic->min_isr_at || kt_now_ms() - topic->min_isr_at >= MIN_ISR_LIFE_MS))
            kt_directory_wish_min_isr(directory, topic);
    }
    pthread_mutex_unlock(&directory->lock);
}

kt_status kt_directory_producer_id(kt_directory *directory, int64_t *id, int16_t *epoch,
                                   kt_error *err)
{
    kt_status rc = KT_OK;
    pthread_mutex_lock(&directory->lock);
    if (directory->producer.stage != KT_ID_SETTLED) {
        kt_directory_wish_id(directory);
        rc = kt_fail(err, KT_ETIMEOUT, "the cluster has not given a producer id yet");
    } else {
        const kt_error *failure = &directory->producer.failure;
        directory->producer.stage = KT_ID_UNWANTED;
        if (failure->code != KT_OK) {
            rc = kt_fail(err, failure->code, "%s", failure->message);
        } else {
            *id = directory->producer.id;
            *epoch = directory->producer.epoch;
        }
    }
    pthread_mutex_unlock(&directory->lock);
    return rc;
}

void kt_directory_note_failure(kt_directory *directory, const kt_failure *failure)
{
    kt_health_note_failure(&directory->watch.health, failure, kt_now_ms());
}

void kt_directory_note_success(kt_directory *directory, const kt_address *address)
{
    kt_health_note_connected(&directory->watch.health, address);
}

static kt_status recall_leader(void *context, const kt_topology *topology,
                               const kt_topic_info *topic, int32_t partition, kt_error *err)
{
    kt_directory *directory = context;
    for (size_t i = 0; i < topology->broker_count; i++) {
        const kt_broker_info *broker = &topology->brokers[i];
        if (!kt_broker_leads(topic, partition, broker->id))
            continue;
        kt_address address;
        kt_failure failure;
        if (kt_broker_address(broker, &address, err) != KT_OK)
            return KT_EUNREACHABLE;
        if (kt_health_find(&directory->watch.health, &address, kt_now_ms(), &failure)) {
            failure.broker_id = broker->id;
            return kt_watch_explain(&directory->watch, &failure, 0, err);
        }
    }
    return KT_OK;
}

static int32_t recall_min_isr(void *context, const kt_topic_info *topic, int32_t leader)
{
    (void)leader;
    const kt_directory *directory = context;
    return kt_map_find(&directory->map, topic->name)->min_isr;
}

/* Under the lock. */
static kt_status recall(kt_directory *directory, const char *name, int32_t partition,
                        kt_error *cause)
{
    kt_map_topic *topic = kt_map_find(&directory->map, name);
    kt_failure failure;
    bool failing = kt_watch_worst_failure(&directory->watch, &failure);
    if (!topic || !topic->answered)
        return failing ? kt_watch_explain(&directory->watch, &failure, 0, cause) : KT_OK;

    kt_topology view = directory->map.cluster;
    view.topics = &topic->info;
    view.topic_count = 1;
    kt_examiner examiner = {.check_leaders = recall_leader,
                            .min_isr = recall_min_isr,
                            .context = directory,
                            .needs_isr = directory->settings->producer.acks == -1};
    kt_status rc = kt_examine_undelivered(&examiner, &view, name, partition, cause);
    if (rc == KT_OK && failing && !atomic_load(&directory->connected))
        return kt_watch_explain(&directory->watch, &failure, 0, cause);
    if (rc == KT_OK && directory->producer.stage == KT_ID_WANTED && directory->producer.attempts)
        return kt_fail(cause, KT_ETIMEOUT,
                       "the cluster gives no producer id, as when it has no active controller");
    return rc;
}

bool kt_directory_explain(kt_directory *directory, const kt_route *route, int32_t partition,
                          kt_error *cause)
{
    pthread_mutex_lock(&directory->lock);
    kt_status rc = recall(directory, route->name, partition, cause);
    pthread_mutex_unlock(&directory->lock);
    return rc != KT_OK;
}
