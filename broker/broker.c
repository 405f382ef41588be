#include "broker/broker.h"

#include "base/error.h"
#include "broker/groups/coordinator.h"
#include "broker/partition/partition.h"
#include "broker/registration.h"
#include "broker/server/server.h"
#include "broker/topics/catalog.h"

#include <errno.h>
#include <event2/event.h>
#include <stdlib.h>

enum {
    SYNC_THREADS = 16, /* they mostly sleep, and a file system merges syncs that overlap */
    WORK_THREADS = 4,
};

static kt_status open_loop(kt_broker *broker, kt_error *err)
{
    broker->loop = event_base_new();
    return broker->loop ? KT_OK : kt_fail_errno(err, errno, "cannot create the event loop");
}

static kt_status register_in_zookeeper(kt_broker *broker, kt_error *err)
{
    int32_t ports[KT_MAX_LISTENERS] = {0};
    for (size_t i = 0; i < broker->settings->listener_count; i++)
        ports[i] = kt_server_endpoint(broker->server, i)->port;
    return kt_registration_start(broker->settings, ports, broker->folder.cluster_id, broker->logger,
                                 &broker->registration, err);
}

/* Ports come before recovery, so a busy one is reported at once. Early clients wait their turn. */
static kt_status open_parts(kt_broker *broker, kt_error *err)
{
    kt_status rc = kt_data_folder_open(broker->settings->data_dir, &broker->folder, err);
    if (rc == KT_OK)
        rc = open_loop(broker, err);
    if (rc == KT_OK)
        rc = kt_server_open(broker, &broker->server, err);
    if (rc == KT_OK)
        rc = kt_workers_open(broker->loop, "kt-sync", SYNC_THREADS, &broker->syncers, err);
    if (rc == KT_OK)
        rc = kt_workers_open(broker->loop, "kt-work", WORK_THREADS, &broker->workers, err);
    if (rc == KT_OK)
        rc = kt_partitions_open(broker, &broker->partitions, err);
    if (rc == KT_OK)
        rc = kt_catalog_open(broker, &broker->catalog, err);
    if (rc == KT_OK)
        rc = kt_coordinator_open(broker, &broker->coordinator, err);
    if (rc == KT_OK && broker->settings->zookeeper_connect)
        rc = register_in_zookeeper(broker, err);
    return rc;
}

kt_status kt_broker_open(const kt_broker_settings *settings, const kt_logger *logger,
                         kt_broker **out, kt_error *err)
{
    *out = NULL;
    kt_broker *broker = calloc(1, sizeof *broker);
    if (!broker)
        return kt_fail_nomem(err);
    broker->settings = settings;
    broker->logger = logger;
    kt_status rc = open_parts(broker, err);
    if (rc == KT_OK)
        *out = broker;
    else
        (void)kt_broker_close(broker, NULL);
    return rc;
}

static void on_stop(evutil_socket_t fd, short what, void *loop)
{
    (void)fd;
    (void)what;
    (void)event_base_loopbreak(loop);
}

kt_status kt_broker_run(kt_broker *broker, int stop_fd, kt_error *err)
{
    if (event_base_once(broker->loop, stop_fd, EV_READ, on_stop, broker->loop, NULL) != 0 ||
        event_base_dispatch(broker->loop) < 0)
        return kt_fail_errno(err, errno, "the event loop failed");

    /* A write that is kept but not acknowledged would be sent again, so answer those under way. */
    kt_server_stop_taking_requests(broker->server);
    do
        (void)event_base_loop(broker->loop, EVLOOP_ONCE | EVLOOP_NONBLOCK);
    while (kt_workers_drain(broker->syncers) && kt_server_awaits_syncs(broker->server));
    return KT_OK;
}

/* A job that finishes in one pool may submit to the other. */
static void drain_pools(kt_broker *broker)
{
    do
        (void)kt_workers_drain(broker->syncers);
    while (kt_workers_drain(broker->workers));
}

kt_status kt_broker_close(kt_broker *broker, kt_error *err)
{
    if (!broker)
        return KT_OK;
    kt_registration_stop(broker->registration);
    kt_server_close(broker->server);
    broker->stopping = true;
    if (broker->partitions)
        kt_partitions_stop(broker->partitions);
    drain_pools(broker);

    kt_status groups_rc = kt_coordinator_close(broker->coordinator, err);
    kt_catalog_close(broker->catalog);
    kt_status rc = kt_partitions_close(broker->partitions, err);
    if (rc == KT_OK)
        rc = groups_rc;
    kt_workers_close(broker->workers);
    kt_workers_close(broker->syncers);
    if (broker->loop)
        event_base_free(broker->loop);
    if (rc == KT_OK)
        kt_data_folder_mark_clean(&broker->folder);
    kt_data_folder_close(&broker->folder);
    free(broker);
    return rc;
}
