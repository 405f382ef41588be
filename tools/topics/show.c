/* --list and --describe, in Kafka's layout or as JSON. */
#include "base/error.h"
#include "tools/common/command.h"
#include "tools/common/json.h"
#include "tools/common/messages.h"
#include "tools/common/output.h"
#include "tools/common/topic_pattern.h"
#include "tools/topics/actions.h"

#include <stdlib.h>

/* A topic, and what is to be shown of it. */
typedef struct {
    const kt_topics_request *request;
    const kt_topic_info *topic;
    const kt_topic_config *config; /* empty unless needs_configs */
} description;

/* Each of these releases both arguments and gives NULL if either is NULL, or memory runs out. */
static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *put(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static int print_json(json_t *value)
{
    kt_error err;
    return kt_json_print(value, &err) == KT_OK ? KT_EXIT_OK : kt_failure(&err);
}

int kt_topics_list(kt_topics_session *session, const kt_topics_request *request,
                   const kt_topic_selection *topics)
{
    (void)session;
    if (request->json) {
        json_t *names = json_array();
        for (size_t i = 0; i < topics->count; i++)
            names = append(names, kt_json_text(topics->names[i]));
        return print_json(names);
    }
    /* Like Kafka's tool, this prints a blank line for no topics. */
    for (size_t i = 0; i < topics->count; i++) {
        kt_output_write("\n", i > 0);
        kt_output_escaped(topics->names[i]);
    }
    kt_output_write("\n", 1);
    return KT_EXIT_OK;
}

static bool needs_configs(const kt_topics_request *request)
{
    return !kt_topics_request_filters(request) || request->under_min_isr || request->at_min_isr;
}

static bool shows_partition(const description *d, const kt_partition_info *partition)
{
    const kt_topics_request *request = d->request;
    if (!kt_topics_request_filters(request))
        return !request->with_overrides;
    int32_t reported = kt_topic_config_min_isr(d->config);
    size_t min_isr = reported > 0 ? (size_t)reported : 1;
    bool leaderless = partition->leader < 0;
    return (request->under_replicated && partition->isr_count < partition->replica_count) ||
           (request->unavailable && leaderless) ||
           (request->under_min_isr && (leaderless || partition->isr_count < min_isr)) ||
           (request->at_min_isr && partition->isr_count == min_isr);
}

static bool shows_summary(const description *d)
{
    if (!d->request->with_overrides)
        return !kt_topics_request_filters(d->request);
    for (size_t i = 0; i < d->config->count; i++) {
        if (d->config->entries[i].source != KT_SOURCE_DEFAULT)
            return true;
    }
    return false;
}

static bool shows_anything(const description *d)
{
    for (int32_t i = 0; i < d->topic->partition_count; i++) {
        if (shows_partition(d, &d->topic->partitions[i]))
            return true;
    }
    return shows_summary(d);
}

static size_t replication_factor(const kt_topic_info *topic)
{
    return topic->partition_count > 0 ? topic->partitions[0].replica_count : 0;
}

static void print_summary(const description *d)
{
    kt_output_printf("Topic: ");
    kt_output_escaped(d->topic->name);
    kt_output_printf("\tPartitionCount: %d\tReplicationFactor: %zu\tConfigs: ",
                     d->topic->partition_count, replication_factor(d->topic));
    size_t shown = 0;
    for (size_t i = 0; i < d->config->count; i++) {
        const kt_topic_config_entry *entry = &d->config->entries[i];
        if (entry->source == KT_SOURCE_DEFAULT)
            continue;
        kt_output_write(",", shown++ > 0);
        kt_output_escaped(entry->name);
        kt_output_write("=", 1);
        kt_output_escaped(entry->value ? entry->value : "null");
    }
    kt_output_write("\n", 1);
}

static void print_brokers(const char *label, const int32_t *ids, size_t count)
{
    kt_output_printf("\t%s: ", label);
    for (size_t i = 0; i < count; i++)
        kt_output_printf("%s%d", i ? "," : "", ids[i]);
}

static void print_partition(const kt_topic_info *topic, int32_t number)
{
    const kt_partition_info *partition = &topic->partitions[number];
    kt_output_printf("\tTopic: ");
    kt_output_escaped(topic->name);
    kt_output_printf("\tPartition: %d", number);
    if (partition->leader < 0)
        kt_output_printf("\tLeader: none");
    else
        kt_output_printf("\tLeader: %d", partition->leader);
    print_brokers("Replicas", partition->replicas, partition->replica_count);
    print_brokers("Isr", partition->isr, partition->isr_count);
    kt_output_printf("\tElr: N/A\tLastKnownElr: N/A\n");
}

static void print_topic(const description *d)
{
    if (shows_summary(d))
        print_summary(d);
    for (int32_t i = 0; i < d->topic->partition_count; i++) {
        if (shows_partition(d, &d->topic->partitions[i]))
            print_partition(d->topic, i);
    }
}

static json_t *brokers_json(const int32_t *ids, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = append(array, json_integer(ids[i]));
    return array;
}

static json_t *partitions_json(const description *d)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < d->topic->partition_count; i++) {
        const kt_partition_info *partition = &d->topic->partitions[i];
        if (!shows_partition(d, partition))
            continue;
        json_t *row = put(json_object(), "partition", json_integer(i));
        row = put(row, "leader",
                  partition->leader < 0 ? json_null() : json_integer(partition->leader));
        row = put(row, "replicas", brokers_json(partition->replicas, partition->replica_count));
        row = put(row, "isr", brokers_json(partition->isr, partition->isr_count));
        array = append(array, row);
    }
    return array;
}

static json_t *configs_json(const kt_topic_config *config)
{
    json_t *object = json_object();
    for (size_t i = 0; i < config->count; i++) {
        const kt_topic_config_entry *entry = &config->entries[i];
        if (entry->source != KT_SOURCE_DEFAULT)
            object = put(object, entry->name, kt_json_text(entry->value));
    }
    return object;
}

static json_t *topic_json(const description *d)
{
    const kt_topic_info *topic = d->topic;
    json_t *object = put(json_object(), "topic", kt_json_text(topic->name));
    object = put(object, "internal", json_boolean(kt_topic_is_internal(topic->name)));
    object = put(object, "partition_count", json_integer(topic->partition_count));
    object = put(object, "replication_factor", json_integer((json_int_t)replication_factor(topic)));
    if (shows_summary(d))
        object = put(object, "configs", configs_json(d->config));
    if (!d->request->with_overrides)
        object = put(object, "partitions", partitions_json(d));
    return object;
}

/* False, having said why, if the topic cannot be described. */
static bool check_readable(const description *d)
{
    kt_status status = d->topic->status != KT_OK ? d->topic->status : d->config->status;
    const char *name = d->topic->name;
    if (status == KT_EDENIED)
        kt_say_error("not authorized to describe topic '%s'; that takes the Describe and "
                     "DescribeConfigs ACLs",
                     name);
    else if (status != KT_OK)
        kt_say_error("the cluster cannot describe topic '%s' now (%s); try again", name,
                     kt_status_name(status));
    return status == KT_OK;
}

static int describe_all(const kt_topology *topology, const kt_topics_request *request,
                        const kt_topic_selection *topics, const kt_topic_config *configs)
{
    int status = KT_EXIT_OK;
    json_t *array = request->json ? json_array() : NULL;
    for (size_t i = 0; i < topics->count; i++) {
        description d = {request, kt_topology_topic(topology, topics->names[i]), &configs[i]};
        if (d.topic->status == KT_ENOTFOUND || d.config->status == KT_ENOTFOUND)
            kt_say_warning("topic '%s' has just been deleted", d.topic->name);
        else if (!check_readable(&d))
            status = KT_EXIT_FAILURE;
        else if (!request->json)
            print_topic(&d);
        else if (shows_anything(&d))
            array = append(array, topic_json(&d));
    }
    return request->json && print_json(array) != KT_EXIT_OK ? KT_EXIT_FAILURE : status;
}

int kt_topics_describe(kt_topics_session *session, const kt_topics_request *request,
                       const kt_topic_selection *topics)
{
    kt_error err;
    kt_topic_config *configs = calloc(topics->count + 1, sizeof *configs);
    if (!configs) {
        kt_fail_nomem(&err);
        return kt_failure(&err);
    }
    kt_status rc = KT_OK;
    if (topics->count > 0 && needs_configs(request))
        rc = kt_topics_session_configs(session, topics->names, topics->count, configs, &err);
    int status =
        rc == KT_OK ? describe_all(&session->topology, request, topics, configs) : kt_failure(&err);
    for (size_t i = 0; i < topics->count; i++)
        kt_topic_config_clear(&configs[i]);
    free(configs);
    return status;
}
