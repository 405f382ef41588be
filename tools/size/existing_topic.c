#include "tools/size/existing_topic.h"

#include "tools/common/admin.h"

static kt_status read_topology(const kt_size_request *request, kt_topology *out, kt_error *err)
{
    kt_settings *settings;
    kt_client *client = NULL;
    kt_status rc = kt_admin_settings(&request->cluster, &settings, err);
    if (rc == KT_OK)
        rc = kt_admin_connect(settings, &client, err);
    if (rc == KT_OK)
        rc = kt_client_metadata(client, request->topic, (int)settings->default_api_timeout_ms, out,
                                err);
    kt_client_close(client);
    kt_settings_free(settings);
    return rc;
}

static kt_status take_topic(kt_size_findings *findings, const kt_topology *topology, kt_error *err)
{
    const char *name = findings->request->topic;
    const kt_topic_info *topic = kt_topology_topic(topology, name);
    if (topic && topic->status == KT_EDENIED)
        return kt_fail(err, KT_EDENIED,
                       "not allowed to describe topic '%s'; give --current-partitions instead",
                       name);
    if (!topic || topic->partition_count == 0)
        return kt_fail(err, KT_ENOTFOUND,
                       "topic '%s' does not exist; leave out --topic to size a new one", name);
    findings->current_partitions = topic->partition_count;
    findings->replication_factor = (int32_t)topic->partitions[0].replica_count;
    findings->brokers = (int32_t)topology->broker_count;
    return KT_OK;
}

kt_status kt_size_look_up_topic(kt_size_findings *findings, kt_error *err)
{
    kt_topology topology = {0};
    kt_status rc = read_topology(findings->request, &topology, err);
    if (rc == KT_OK)
        rc = take_topic(findings, &topology, err);
    kt_topology_clear(&topology);
    return rc;
}
