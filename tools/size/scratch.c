#include "tools/size/scratch.h"

#include "base/clock.h"
#include "base/error.h"
#include "cluster/admin_topics.h"
#include "tools/common/messages.h"
#include "tools/common/signals.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/random.h>

#define LEADER_POLL_MS 20

static kt_status choose_name(kt_scratch *scratch, kt_error *err)
{
    uint64_t random;
    if (getrandom(&random, sizeof random, 0) != sizeof random)
        return kt_fail_errno(err, errno, "cannot choose a name for the scratch topic");
    (void)snprintf(scratch->name, sizeof scratch->name, "kt-size-scratch-%016" PRIx64, random);
    return KT_OK;
}

static kt_status ask_for_topic(kt_scratch *scratch, int32_t partitions, kt_error *err)
{
    /*
     * The writer enforces the cap. These keep the broker's defaults from removing records before
     * they are read, and empty a topic that SIGKILL leaves behind.
     */
    char retention_bytes[24];
    (void)snprintf(retention_bytes, sizeof retention_bytes, "%" PRId64,
                   scratch->max_bytes < INT64_MAX / 2 ? scratch->max_bytes * 2 : INT64_MAX);
    const kt_config_change configs[] = {
        {"cleanup.policy", "delete"},
        {"retention.bytes", retention_bytes},
        {"retention.ms", "3600000"},
    };
    const kt_new_topic topic = {.name = scratch->name,
                                .partitions = partitions,
                                .replication_factor = scratch->replication_factor,
                                .configs = configs,
                                .config_count = KT_COUNT(configs)};
    kt_status rc = kt_admin_create_topic(scratch->admin, &topic, scratch->timeout_ms, err);
    /* Without an answer, the request may still have been carried out. */
    scratch->may_exist = rc == KT_OK || rc == KT_ETIMEOUT || rc == KT_EUNREACHABLE;
    return rc;
}

static kt_status check_leaders(kt_scratch *scratch, int32_t partitions, bool *ready, kt_error *err)
{
    kt_topology topology = {0};
    kt_status rc =
        kt_client_metadata(scratch->admin, scratch->name, scratch->timeout_ms, &topology, err);
    const kt_topic_info *topic = kt_topology_topic(&topology, scratch->name);
    *ready = topic && topic->available_count == (size_t)partitions;
    if (*ready) {
        scratch->brokers = (int32_t)topology.broker_count;
        scratch->replication_factor = (int32_t)topic->partitions[0].replica_count;
    } else if (topic && topic->status == KT_EDENIED) {
        rc = kt_fail(err, KT_EDENIED, "the cluster's ACLs forbid describing it");
    }
    kt_topology_clear(&topology);
    return rc;
}

static kt_status await_leaders(kt_scratch *scratch, int32_t partitions, kt_error *err)
{
    int64_t deadline = kt_deadline(scratch->timeout_ms);
    for (;;) {
        bool ready;
        kt_status rc = check_leaders(scratch, partitions, &ready, err);
        if (rc != KT_OK || ready)
            return rc;
        if (kt_stop_requested())
            return kt_fail(err, KT_ECLOSED, "interrupted");
        if (kt_now_ms() >= deadline)
            return kt_fail(err, KT_EREPLICAS, "a partition still has no leader after %d ms",
                           scratch->timeout_ms);
        (void)poll(&(struct pollfd){.fd = kt_stop_fd(), .events = POLLIN}, 1, LEADER_POLL_MS);
    }
}

kt_status kt_scratch_create(kt_scratch *scratch, int32_t partitions, kt_error *err)
{
    kt_status rc = choose_name(scratch, err);
    if (rc != KT_OK)
        return rc;
    kt_say_debug("creating the scratch topic %s", scratch->name);
    rc = ask_for_topic(scratch, partitions, err);
    if (rc == KT_OK)
        rc = await_leaders(scratch, partitions, err);
    if (rc != KT_OK)
        return kt_wrap(err, rc, "cannot create the scratch topic %s", scratch->name);
    return KT_OK;
}

kt_status kt_scratch_remove(kt_scratch *scratch, kt_error *err)
{
    if (!scratch->may_exist)
        return KT_OK;
    scratch->may_exist = false;
    if (kt_stop_requested())
        kt_say_note("removing the scratch topic %s", scratch->name);
    kt_status rc = kt_admin_delete_topic(scratch->admin, scratch->name, scratch->timeout_ms, err);
    if (rc == KT_OK || rc == KT_ENOTFOUND)
        return KT_OK;
    return kt_wrap(err, rc,
                   "the scratch topic is left behind; remove it with "
                   "'kt-topics --delete --topic %s'. Deleting it failed",
                   scratch->name);
}
