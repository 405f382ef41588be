/* Brokers and topics come and go while they are read, so a node that has vanished is skipped. */
#include "cluster/zookeeper_registry.h"

#include "base/error.h"
#include "cluster/znodes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PATH_SIZE = 512,
    CHROOTS_TRIED = 32
};

/* One node at a time, and where it came from. */
typedef struct {
    kt_zookeeper *session;
    char path[PATH_SIZE];
    kt_buffer data;
} reader;

KT_PRINTF(3, 4)
static kt_status read_node(reader *node, kt_error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vsnprintf(node->path, sizeof node->path, format, args);
    va_end(args);
    return kt_zookeeper_get(node->session, node->path, &node->data, err);
}

static kt_status name_node(const reader *node, kt_status status, kt_error *err)
{
    if (status == KT_OK)
        return KT_OK;
    return kt_wrap(err, status, "%s in ZooKeeper at %s", node->path,
                   kt_zookeeper_address(node->session));
}

static kt_status explain_no_cluster(kt_zookeeper *session, kt_error *err)
{
    const char *address = kt_zookeeper_address(session);
    kt_fail(err, KT_ENOTFOUND,
            "ZooKeeper at %s holds no Kafka cluster (there is no /brokers/ids); use the brokers' "
            "own zookeeper.connect, chroot included. Kafka 4 does not use ZooKeeper",
            address);

    kt_znode_names chroots;
    reader node = {.session = session};
    kt_zookeeper_children(session, "/", &chroots, NULL);
    for (size_t i = 0; i < chroots.count && i < CHROOTS_TRIED; i++) {
        if (read_node(&node, NULL, "/%s/brokers/ids", chroots.names[i]) == KT_OK) {
            kt_fail(
                err, KT_ENOTFOUND,
                "ZooKeeper at %s holds no Kafka cluster at that path, but one below it; add the "
                "chroot /%s",
                address, chroots.names[i]);
            break;
        }
    }
    kt_buffer_free(&node.data);
    kt_znode_names_clear(&chroots);
    return KT_ENOTFOUND;
}

/* Leaves out a broker that does not speak `protocol`, saying why in `skipped`. */
static kt_status read_broker(reader *node, int32_t id, const char *protocol, kt_topology *out,
                             kt_error *skipped, kt_error *err)
{
    kt_status status = read_node(node, err, "/brokers/ids/%d", id);
    if (status != KT_OK)
        return status == KT_ENOTFOUND ? KT_OK : status;

    kt_address address;
    if (kt_znode_read_broker(node->data.data, node->data.len, protocol, &address, skipped) !=
        KT_OK) {
        name_node(node, skipped->code, skipped);
        return KT_OK;
    }
    char *host = strdup(address.host);
    if (!host)
        return kt_fail_nomem(err);
    out->brokers[out->broker_count++] =
        (kt_broker_info){.id = id, .port = address.port, .host = host};
    return KT_OK;
}

static kt_status read_brokers(reader *node, const char *protocol, kt_topology *out,
                              kt_error *skipped, kt_error *err)
{
    kt_znode_names ids;
    kt_status status = kt_zookeeper_children(node->session, "/brokers/ids", &ids, err);
    if (status != KT_OK)
        return status == KT_ENOTFOUND ? explain_no_cluster(node->session, err) : status;

    out->brokers = calloc(ids.count + 1, sizeof *out->brokers);
    if (!out->brokers)
        status = kt_fail_nomem(err);
    for (size_t i = 0; i < ids.count && status == KT_OK; i++) {
        int32_t id = kt_znode_number(ids.names[i]);
        if (id >= 0)
            status = read_broker(node, id, protocol, out, skipped, err);
    }
    kt_znode_names_clear(&ids);
    return status;
}

static kt_status explain_no_broker(kt_zookeeper *session, const kt_error *skipped, kt_error *err)
{
    if (skipped->code == KT_ENOTFOUND)
        return kt_fail(err, KT_ECONFIG, "%s; set security.protocol to match", skipped->message);
    if (skipped->code != KT_OK)
        return kt_fail(err, skipped->code, "%s", skipped->message);
    return kt_fail(err, KT_EUNREACHABLE, "no broker is registered in ZooKeeper at %s; start one",
                   kt_zookeeper_address(session));
}

kt_status kt_zookeeper_bootstrap(kt_zookeeper *session, const char *protocol, kt_buffer *servers,
                                 kt_error *err)
{
    reader node = {.session = session};
    kt_topology found = {0};
    kt_error skipped = {0};
    kt_status status = read_brokers(&node, protocol, &found, &skipped, err);
    if (status == KT_OK && !found.broker_count)
        status = explain_no_broker(session, &skipped, err);

    for (size_t i = 0; i < found.broker_count && status == KT_OK; i++) {
        const kt_broker_info *broker = &found.brokers[i];
        kt_address address;
        if (kt_address_set(&address, broker->host, strlen(broker->host), broker->port))
            kt_buffer_printf(servers, "%s%s", servers->len ? "," : "", address.text);
        if (servers->failed)
            status = kt_fail_nomem(err);
    }
    kt_topology_clear(&found);
    kt_buffer_free(&node.data);
    return status;
}

static kt_status read_partitions(reader *node, kt_topic_info *topic, kt_error *err)
{
    kt_status status = read_node(node, err, "/brokers/topics/%s", topic->name);
    if (status == KT_ENOTFOUND) {
        topic->status = KT_ENOTFOUND;
        return KT_OK;
    }
    if (status == KT_OK)
        status =
            name_node(node, kt_znode_read_topic(node->data.data, node->data.len, topic, err), err);

    for (int32_t i = 0; i < topic->partition_count && status == KT_OK; i++) {
        status = read_node(node, err, "/brokers/topics/%s/partitions/%d/state", topic->name, i);
        if (status == KT_OK)
            status = name_node(
                node,
                kt_znode_read_state(node->data.data, node->data.len, &topic->partitions[i], err),
                err);
        else if (status == KT_ENOTFOUND) /* no controller has elected a leader yet */
            status = KT_OK;
    }
    return status;
}

static kt_status children_if_any(kt_zookeeper *session, const char *path, kt_znode_names *out,
                                 kt_error *err)
{
    kt_status status = kt_zookeeper_children(session, path, out, err);
    return status == KT_ENOTFOUND ? KT_OK : status;
}

static kt_status read_topic_names(kt_zookeeper *session, kt_topology *out, kt_error *err)
{
    kt_znode_names names = {0};
    kt_znode_names doomed = {0};
    kt_status status = children_if_any(session, "/brokers/topics", &names, err);
    if (status == KT_OK)
        status = children_if_any(session, "/admin/delete_topics", &doomed, err);
    out->topics = calloc(names.count + 1, sizeof *out->topics);
    if (!out->topics)
        status = kt_fail_nomem(err);

    for (size_t i = 0; i < names.count && status == KT_OK; i++) {
        if (kt_znode_names_contain(&doomed, names.names[i]) ||
            kt_topic_name_check(names.names[i], NULL) != KT_OK)
            continue;
        out->topics[out->topic_count++].name = names.names[i];
        names.names[i] = NULL;
    }
    kt_znode_names_clear(&names);
    kt_znode_names_clear(&doomed);
    return status;
}

kt_status kt_zookeeper_topology(kt_zookeeper *session, bool with_partitions, kt_topology *out,
                                kt_error *err)
{
    *out = (kt_topology){0};
    reader node = {.session = session};
    kt_error skipped = {0};
    kt_status status = read_brokers(&node, NULL, out, &skipped, err);
    if (status == KT_OK && skipped.code != KT_OK) /* its partitions would seem leaderless */
        status = kt_fail(err, skipped.code, "%s", skipped.message);
    if (status == KT_OK)
        status = read_topic_names(session, out, err);
    for (size_t i = 0; with_partitions && i < out->topic_count && status == KT_OK; i++)
        status = read_partitions(&node, &out->topics[i], err);
    if (status == KT_OK)
        status = kt_topology_seal(out, err);
    if (status != KT_OK)
        kt_topology_clear(out);
    kt_buffer_free(&node.data);
    return status;
}

kt_status kt_zookeeper_topic_config(kt_zookeeper *session, const char *topic, kt_topic_config *out,
                                    kt_error *err)
{
    *out = (kt_topic_config){0};
    reader node = {.session = session};
    kt_status status = kt_topic_name_check(topic, err);
    if (status == KT_OK)
        status = read_node(&node, err, "/config/topics/%s", topic);
    if (status == KT_OK)
        status =
            name_node(&node, kt_znode_read_config(node.data.data, node.data.len, out, err), err);
    if (status != KT_OK)
        kt_topic_config_clear(out);
    kt_buffer_free(&node.data);
    return status == KT_ENOTFOUND ? KT_OK : status;
}
