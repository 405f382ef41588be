#include "tools/topics/session.h"

#include "base/error.h"
#include "cluster/zookeeper_registry.h"
#include "tools/common/admin.h"
#include "tools/common/messages.h"

#include <stdio.h>
#include <string.h>

/* A shallow copy: it borrows both arguments' strings. */
static kt_settings aimed_at(const kt_settings *settings, char *brokers)
{
    kt_settings copy = *settings;
    copy.bootstrap_servers = brokers;
    copy.zookeeper_connect = NULL;
    return copy;
}

static kt_status read_from_brokers(kt_topics_session *session, const kt_settings *settings,
                                   kt_error *err)
{
    kt_status rc = kt_admin_connect(settings, &session->client, err);
    if (rc == KT_OK)
        rc =
            kt_client_metadata(session->client, NULL, session->timeout_ms, &session->topology, err);
    if (rc != KT_OK) {
        kt_client_close(session->client);
        session->client = NULL;
    }
    return rc;
}

static kt_status read_from_registered_brokers(kt_topics_session *session, kt_error *err)
{
    kt_status rc =
        kt_zookeeper_bootstrap(session->zookeeper, session->settings->security.protocol_name,
                               &session->found_brokers, err);
    if (rc != KT_OK)
        return rc;
    kt_buffer_putc(&session->found_brokers, '\0');
    if (session->found_brokers.failed)
        return kt_fail_nomem(err);
    session->direct = aimed_at(session->settings, session->found_brokers.data);
    return read_from_brokers(session, &session->direct, err);
}

/* The session is ours, not the client's, so that falling back costs no second connection. */
static kt_status read_through_zookeeper(kt_topics_session *session, kt_topics_action action,
                                        kt_error *err)
{
    const kt_settings *settings = session->settings;
    kt_status rc = kt_zookeeper_open(settings->zookeeper_connect, KT_ZOOKEEPER_TIMEOUT_MS,
                                     &settings->logger, &session->zookeeper, err);
    if (rc != KT_OK)
        return rc;
    rc = read_from_registered_brokers(session, err);
    if (rc == KT_OK || (action != KT_TOPICS_LIST && action != KT_TOPICS_DESCRIBE))
        return rc;

    kt_error cause = *err;
    rc = kt_zookeeper_topology(session->zookeeper, action == KT_TOPICS_DESCRIBE, &session->topology,
                               err);
    if (rc == KT_OK)
        kt_say_warning("answering from ZooKeeper alone: %s", cause.message);
    return rc;
}

kt_status kt_topics_session_open(kt_topics_session *session, const kt_topics_request *request,
                                 kt_error *err)
{
    kt_status rc = kt_admin_settings(&request->cluster, &session->settings, err);
    if (rc != KT_OK)
        return rc;

    session->timeout_ms = (int)session->settings->default_api_timeout_ms;
    if (session->settings->zookeeper_connect)
        return read_through_zookeeper(session, request->action, err);
    return read_from_brokers(session, session->settings, err);
}

void kt_topics_session_close(kt_topics_session *session)
{
    kt_topology_clear(&session->topology);
    kt_client_close(session->client);
    kt_zookeeper_close(session->zookeeper);
    kt_buffer_free(&session->found_brokers);
    kt_settings_free(session->settings);
}

kt_status kt_topics_session_configs(kt_topics_session *session, const char *const *topics,
                                    size_t count, kt_topic_config *configs, kt_error *err)
{
    if (session->client)
        return kt_admin_describe_configs(session->client, topics, count, session->timeout_ms,
                                         configs, err);
    kt_status rc = KT_OK;
    for (size_t i = 0; rc == KT_OK && i < count; i++)
        rc = kt_zookeeper_topic_config(session->zookeeper, topics[i], &configs[i], err);
    for (size_t i = 0; rc != KT_OK && i < count; i++)
        kt_topic_config_clear(&configs[i]);
    return rc;
}

kt_status kt_topics_session_ask(kt_topics_session *session, const kt_broker_info *broker,
                                const char *topic, int timeout_ms, kt_topology *out, kt_error *err)
{
    if (session->topology.broker_count == 1)
        return kt_client_metadata(session->client, topic, timeout_ms, out, err);

    /* librdkafka asks whichever broker it likes, but a new client knows only one. */
    char address[320];
    (void)snprintf(address, sizeof address, strchr(broker->host, ':') ? "[%s]:%d" : "%s:%d",
                   broker->host, broker->port);
    kt_settings settings = aimed_at(session->settings, address);
    kt_client *client;
    kt_status rc = kt_client_open(&settings, NULL, NULL, &client, err);
    if (rc != KT_OK)
        return rc;
    rc = kt_client_metadata(client, topic, timeout_ms, out, err);
    kt_client_close(client);
    return rc;
}
