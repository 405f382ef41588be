#include "tools/measure/open.h"

#include <poll.h>

#include "base/clock.h"
#include "base/error.h"
#include "cluster/client.h"
#include "producer/producer.h"

enum {
    ELECTION_PAUSE_MS = 100
};

kt_status kt_measure_open_producer(const kt_config *config, const char *topic, kt_producer **out,
                                   int32_t *partitions, kt_error *err)
{
    kt_status rc = kt_producer_open(config, out, err);
    if (rc == KT_OK)
        rc = kt_producer_connect(*out, err);
    if (rc == KT_OK)
        rc = kt_producer_await_topic(*out, topic, KT_REACH_TIMEOUT_MS, partitions, err);
    return rc;
}

/* `*found` points into `topology`, which the caller clears. */
static kt_status find_topic(kt_consumer *consumer, const char *topic, kt_topology *topology,
                            const kt_topic_info **found, kt_error *err)
{
    kt_status rc = kt_consumer_describe(consumer, topic, KT_REACH_TIMEOUT_MS, topology, err);
    if (rc != KT_OK)
        return rc;
    *found = kt_topology_topic(topology, topic);
    rc = *found ? (*found)->status : KT_ENOTFOUND;
    if (rc == KT_OK)
        return kt_consumer_check(consumer, topology, *found, KT_REACH_TIMEOUT_MS, err);
    if (rc == KT_ENOTFOUND)
        kt_fail(err, rc, "topic '%s' does not exist", topic);
    else if (rc == KT_EDENIED)
        kt_fail(err, rc, "not authorized to read topic '%s'; check the cluster's ACLs", topic);
    else
        kt_fail(err, rc, "the cluster cannot describe topic '%s' (%s)", topic, kt_status_name(rc));
    return rc;
}

kt_status kt_measure_check_topic(kt_consumer *consumer, const char *topic, kt_error *err)
{
    kt_topology topology = {0};
    const kt_topic_info *found;
    kt_status rc = find_topic(consumer, topic, &topology, &found, err);
    kt_topology_clear(&topology);
    return rc;
}

static kt_status add_topic(kt_consumer *consumer, const char *topic, int32_t *partitions,
                           kt_error *err)
{
    kt_topology topology = {0};
    const kt_topic_info *found;
    kt_status rc = find_topic(consumer, topic, &topology, &found, err);
    if (rc == KT_OK) {
        *partitions = found->partition_count;
        rc = kt_consumer_add(consumer, &found, 1, err);
    }
    kt_topology_clear(&topology);
    return rc;
}

kt_status kt_measure_open_consumer(const kt_config *config, const char *topic,
                                   const kt_consumer_options *options, kt_consumer **out,
                                   int32_t *partitions, kt_error *err)
{
    kt_status rc = kt_consumer_open(config, options, out, err);
    if (rc != KT_OK)
        return rc;
    /* A topic that was created a moment ago may still be electing its leaders. */
    int64_t deadline = kt_deadline(KT_REACH_TIMEOUT_MS);
    while ((rc = kt_measure_check_topic(*out, topic, err)) == KT_EREPLICAS &&
           kt_now_ms() < deadline)
        poll(NULL, 0, ELECTION_PAUSE_MS);
    return rc == KT_OK ? add_topic(*out, topic, partitions, err) : rc;
}
