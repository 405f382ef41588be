/* A consumer's properties, with Java's defaults where librdkafka's differ. */
#include "base/error.h"
#include "cluster/settings/resolver.h"

#include <stdlib.h>
#include <string.h>

#define JAVA_PACKAGE "org.apache.kafka.clients.consumer."

enum {
    BROKERS_LEAST_SESSION_MS = 6000, /* the default of group.min.session.timeout.ms */
    RDKAFKA_WITH_CONSUMER_PROTOCOL = 0x020c0000,
};

typedef struct {
    kt_consumer_settings resolved;
    int reset_choice;
    int isolation_choice;
    int protocol_choice;
    bool check_crcs;
    int64_t heartbeat_interval_ms;
    char *assignors;
    char *interceptors;
} consumer_conf;

/* Java's three names in the order of kt_offset_reset, then librdkafka's for the same. */
static const char *const resets[] = {"latest", "earliest", "none",      "largest", "smallest",
                                     "error",  "end",      "beginning", NULL};
static const char *const rdkafka_resets[] = {"latest", "earliest", "error"};
static const char *const isolations[] = {"read_uncommitted", "read_committed", NULL};
static const char *const group_protocols[] = {"classic", "consumer", NULL};

#define KT_PROPS_OF consumer_conf
const kt_prop kt_consumer_props[] = {
    KT_STRING_ROW("group.id", resolved.group_id),
    KT_ENUM_ROW("group.protocol", protocol_choice, "classic", group_protocols),
    KT_ENUM_ROW("auto.offset.reset", reset_choice, "latest", resets),
    KT_ENUM_ROW("isolation.level", isolation_choice, "read_uncommitted", isolations),
    KT_BOOL_ROW("enable.auto.commit", resolved.enable_auto_commit, "true"),
    KT_BOOL_ROW("allow.auto.create.topics", resolved.allow_auto_create_topics, "true"),
    KT_BOOL_ROW("exclude.internal.topics", resolved.exclude_internal_topics, "true"),
    KT_BOOL_ROW("check.crcs", check_crcs, "true"),
    KT_INT_ROW("auto.commit.interval.ms", resolved.auto_commit_interval_ms, "5000", 0, INT32_MAX),
    KT_INT_ROW("max.poll.interval.ms", resolved.max_poll_interval_ms, "300000", 1, INT32_MAX),
    KT_INT_ROW("max.poll.records", resolved.max_poll_records, "500", 1, INT32_MAX),
    KT_INT_ROW("session.timeout.ms", resolved.session_timeout_ms, "45000", 1, 3600000),
    KT_INT_ROW("heartbeat.interval.ms", heartbeat_interval_ms, "3000", 1, 3600000),
    KT_STRING_ROW("partition.assignment.strategy", assignors),
    KT_STRING_ROW("interceptor.classes", interceptors),
    {0},
};

static const struct {
    const char *java_name;
    const char *name;
    bool is_eager;
} assignors[] = {
    {JAVA_PACKAGE "RangeAssignor", "range", true},
    {JAVA_PACKAGE "RoundRobinAssignor", "roundrobin", true},
    {JAVA_PACKAGE "CooperativeStickyAssignor", "cooperative-sticky", false},
};

static size_t find_assignor(kt_span name)
{
    size_t i = 0;
    while (i < KT_COUNT(assignors) && !kt_span_is(name, assignors[i].java_name) &&
           !kt_span_is(name, assignors[i].name))
        i++;
    return i;
}

/* librdkafka refuses a mix of eager and cooperative assignors; Java then rebalances eagerly. */
static kt_status put_assignors(kt_resolver *r, const char *list, kt_error *err)
{
    kt_buffer eager = {0};
    kt_span rest = kt_span_of(list), name;
    kt_status rc = KT_OK;
    while (rc == KT_OK && kt_list_next(&rest, ',', &name)) {
        size_t i = find_assignor(name);
        if (i == KT_COUNT(assignors))
            rc = kt_resolver_fail(r, err, "partition.assignment.strategy",
                                  "'%s' is not available; use range, roundrobin or "
                                  "cooperative-sticky, or Kafka's class for one of them",
                                  kt_show(name).text);
        else if (assignors[i].is_eager)
            kt_buffer_printf(&eager, "%s%s", eager.len ? "," : "", assignors[i].name);
    }
    kt_resolver_put(r, "partition.assignment.strategy",
                    eager.len ? kt_buffer_text(&eager) : "cooperative-sticky");
    r->out_of_memory |= eager.failed;
    kt_buffer_free(&eager);
    return rc;
}

/* In a file shared with a producer, the names are the producer's: built-ins, paths or classes. */
static kt_status refuse_java_interceptors(kt_resolver *r, const char *list, kt_error *err)
{
    kt_span rest = kt_span_of(list), name;
    while (kt_list_next(&rest, ',', &name))
        if (memchr(name.at, '.', name.len) && !memchr(name.at, '/', name.len) &&
            !memmem(name.at, name.len, "Producer", strlen("Producer")))
            return kt_resolver_fail(r, err, "interceptor.classes",
                                    "a consumer cannot run the Java class %s; remove it",
                                    kt_show(name).text);
    return KT_OK;
}

/* librdkafka needs the poll interval to cover the session; Java takes any pair. */
static void settle_timeouts(kt_resolver *r, kt_consumer_settings *c)
{
    if (c->max_poll_interval_ms >= c->session_timeout_ms)
        return;
    if (!kt_resolver_has(r, "session.timeout.ms"))
        c->session_timeout_ms = c->max_poll_interval_ms > BROKERS_LEAST_SESSION_MS
                                    ? c->max_poll_interval_ms
                                    : BROKERS_LEAST_SESSION_MS;
    if (c->max_poll_interval_ms < c->session_timeout_ms)
        c->max_poll_interval_ms = c->session_timeout_ms;
}

static kt_status put_group(kt_resolver *r, const consumer_conf *conf, kt_error *err)
{
    kt_consumer_settings *c = &r->settings->consumer;
    if (strcmp(group_protocols[conf->protocol_choice], "consumer") == 0) {
        if (rd_kafka_version() < RDKAFKA_WITH_CONSUMER_PROTOCOL)
            return kt_resolver_fail(r, err, "group.protocol",
                                    "consumer needs librdkafka 2.12, and this is %s; use classic",
                                    rd_kafka_version_str());
        kt_resolver_put(r, "group.protocol", "consumer"); /* the broker decides the rest */
        return KT_OK;
    }
    settle_timeouts(r, c);
    kt_resolver_put_int(r, "session.timeout.ms", c->session_timeout_ms, 1, 3600000);
    kt_resolver_put_int(r, "heartbeat.interval.ms", conf->heartbeat_interval_ms, 1, 3600000);
    return conf->assignors ? put_assignors(r, conf->assignors, err) : KT_OK;
}

static void put_reading(kt_resolver *r, const consumer_conf *conf)
{
    const kt_consumer_settings *c = &r->settings->consumer;
    kt_resolver_put(r, "group.id", c->group_id);
    kt_resolver_put(r, "auto.offset.reset", rdkafka_resets[c->auto_offset_reset]);
    kt_resolver_put(r, "isolation.level", isolations[conf->isolation_choice]);
    kt_resolver_put_bool(r, "enable.auto.commit", c->enable_auto_commit);
    kt_resolver_put_bool(r, "allow.auto.create.topics", c->allow_auto_create_topics);
    kt_resolver_put_bool(r, "check.crcs", conf->check_crcs);
    kt_resolver_put_int(r, "auto.commit.interval.ms", c->auto_commit_interval_ms, 1, 86400000);
    kt_resolver_put_int(r, "max.poll.interval.ms", c->max_poll_interval_ms, 1, 86400000);
}

kt_status kt_resolve_consumer(kt_resolver *r, kt_error *err)
{
    consumer_conf conf = {0};
    kt_status rc = kt_resolver_parse(r, kt_consumer_props, &conf, err);
    kt_consumer_settings *c = &r->settings->consumer;
    *c = conf.resolved; /* with group_id, also on failure */
    c->auto_offset_reset = (kt_offset_reset)(conf.reset_choice % (int)KT_COUNT(rdkafka_resets));
    c->read_committed = strcmp(isolations[conf.isolation_choice], "read_committed") == 0;

    if (rc == KT_OK && conf.interceptors)
        rc = refuse_java_interceptors(r, conf.interceptors, err);
    if (rc == KT_OK)
        rc = put_group(r, &conf, err);
    if (rc == KT_OK)
        put_reading(r, &conf);
    free(conf.assignors);
    free(conf.interceptors);
    return rc;
}
