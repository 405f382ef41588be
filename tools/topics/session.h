/* The cluster as kt-topics sees it: through a broker or, failing that, through ZooKeeper. */
#pragma once

#include "cluster/zookeeper.h"
#include "tools/topics/request.h"

typedef struct {
    kt_settings *settings;
    kt_settings direct;      /* a shallow copy that names the brokers found in ZooKeeper */
    kt_buffer found_brokers; /* its bootstrap list */
    kt_client *client;       /* NULL when only ZooKeeper answers; then nothing can be changed */
    kt_zookeeper *zookeeper; /* NULL unless the cluster was named by it */
    kt_topology topology;    /* every topic, as at opening */
    int timeout_ms;
} kt_topics_session;

/* `session` starts zeroed and must not move. Close it whatever the result. */
kt_status kt_topics_session_open(kt_topics_session *session, const kt_topics_request *request,
                                 kt_error *err);
void kt_topics_session_close(kt_topics_session *session);

/* As kt_admin_describe_configs. ZooKeeper knows only a topic's own overrides. */
kt_status kt_topics_session_configs(kt_topics_session *session, const char *const *topics,
                                    size_t count, kt_topic_config *configs, kt_error *err);

/* One topic, or all for NULL, as this very broker knows them. */
kt_status kt_topics_session_ask(kt_topics_session *session, const kt_broker_info *broker,
                                const char *topic, int timeout_ms, kt_topology *out, kt_error *err);
