#include "cluster/watch.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/error.h"
#include "cluster/zookeeper_registry.h"

#include <stdlib.h>
#include <string.h>

enum {
    KAFKA_PORT = 9092,
    PROBE_MS = 500,
    BROKER_PROBE_MS = 300,
    GRACE_MS = 2000 /* how long other brokers get once one has failed in a way that will last */
};

void kt_watch_init(kt_watch *watch, const kt_settings *settings)
{
    *watch = (kt_watch){.settings = settings};
    kt_health_init(&watch->health);
}

void kt_watch_destroy(kt_watch *watch)
{
    kt_health_destroy(&watch->health);
    free(watch->bootstrap);
}

static kt_status read_bootstrap_list(kt_watch *watch, const char *list, kt_error *err)
{
    static const char separators[] = ", \t";
    size_t capacity = 0;
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        size_t len = strcspn(list, separators);
        if (!kt_array_reserve(&watch->bootstrap, &capacity, watch->bootstrap_count + 1,
                              sizeof *watch->bootstrap))
            return kt_fail_nomem(err);
        if (!kt_address_parse(&watch->bootstrap[watch->bootstrap_count++], list, len, KAFKA_PORT))
            return kt_fail(err, KT_ECONFIG,
                           "'%.*s' is not a broker's address; write host:port, such as "
                           "localhost:9092",
                           (int)len, list);
        list += len;
    }
    if (!watch->bootstrap_count)
        return kt_fail(err, KT_ECONFIG, "no cluster is named; set bootstrap.servers");
    return KT_OK;
}

static kt_status discover_brokers(kt_watch *watch, kt_buffer *servers, kt_error *err)
{
    const kt_settings *settings = watch->settings;
    kt_zookeeper *session;
    kt_status status = kt_zookeeper_open(settings->zookeeper_connect, KT_ZOOKEEPER_TIMEOUT_MS,
                                         &settings->logger, &session, err);
    if (status == KT_OK)
        status = kt_zookeeper_bootstrap(session, settings->security.protocol_name, servers, err);
    kt_zookeeper_close(session);
    watch->discovered = true;
    return status;
}

kt_status kt_watch_find_brokers(kt_watch *watch, kt_error *err)
{
    const kt_settings *settings = watch->settings;
    if (settings->bootstrap_servers)
        return read_bootstrap_list(watch, settings->bootstrap_servers, err);

    kt_buffer servers = {0};
    kt_status status = settings->zookeeper_connect ? discover_brokers(watch, &servers, err) : KT_OK;
    if (status == KT_OK)
        status = read_bootstrap_list(watch, kt_buffer_text(&servers), err);
    kt_buffer_free(&servers);
    return status;
}

static bool is_bootstrap(const kt_watch *watch, const kt_address *address)
{
    for (size_t i = 0; i < watch->bootstrap_count; i++) {
        if (strcmp(watch->bootstrap[i].text, address->text) == 0)
            return true;
    }
    return false;
}

typedef struct {
    const kt_watch *watch;
    int64_t answered_ms;
} relevance;

/* A dead bootstrap address stops mattering once another has answered; a dead broker does not. */
static bool is_relevant(const kt_failure *failure, const void *context)
{
    const relevance *test = context;
    return failure->latest_ms > test->answered_ms || failure->broker_id >= 0 ||
           !is_bootstrap(test->watch, &failure->address);
}

bool kt_watch_worst_failure(kt_watch *watch, kt_failure *out)
{
    relevance test = {.watch = watch, .answered_ms = kt_health_answered_ms(&watch->health)};
    return kt_health_worst(&watch->health, kt_now_ms(), is_relevant, &test, out);
}

kt_status kt_watch_explain(kt_watch *watch, const kt_failure *failure, int probe_ms, kt_error *err)
{
    bool direct = watch->settings->producer.engine == KT_ENGINE_DIRECT;
    kt_failure_context context = {
        .security = &watch->settings->security,
        .rdkafka_version = direct ? 0 : rd_kafka_version(),
        .advertised = watch->discovered || !is_bootstrap(watch, &failure->address),
    };
    bool hung_up = failure->cause == KT_CAUSE_HUNG_UP || failure->cause == KT_CAUSE_TLS_HUNG_UP;
    if (hung_up && probe_ms > 0)
        context.peer = kt_probe(&failure->address, probe_ms);
    return kt_failure_explain(failure, &context, err);
}

static size_t count_failed_bootstrap(kt_watch *watch, int64_t start_ms, int64_t now_ms)
{
    size_t failed = 0;
    for (size_t i = 0; i < watch->bootstrap_count; i++) {
        kt_failure failure;
        failed += kt_health_find(&watch->health, &watch->bootstrap[i], now_ms, &failure) &&
                  kt_failure_is_settled(&failure, start_ms, now_ms);
    }
    return failed;
}

static bool is_hopeless(kt_watch *watch, const kt_metadata_wait *wait, bool connected)
{
    int64_t start_ms = wait->start_ms;
    kt_failure worst;
    if (connected || !kt_watch_worst_failure(watch, &worst))
        return false;
    int64_t now_ms = kt_now_ms();
    size_t failed = count_failed_bootstrap(watch, start_ms, now_ms);
    bool lasting = now_ms - (worst.since_ms > start_ms ? worst.since_ms : start_ms) >= GRACE_MS;
    if (kt_failure_is_final(&worst))
        return failed == watch->bootstrap_count || lasting;
    /* Since 2.10 librdkafka drops a working bootstrap connection for the advertised addresses. */
    if (!is_bootstrap(watch, &worst.address))
        return !failed && lasting;
    /* Once the cluster has answered, brokers beyond the bootstrap list may still serve. */
    return !wait->patient && !kt_health_answered_ms(&watch->health) &&
           failed == watch->bootstrap_count;
}

/* A request also times out when it is queued on a connection that is dropped again and again. */
static bool keeps_failing(kt_watch *watch)
{
    kt_failure worst;
    return kt_watch_worst_failure(watch, &worst) && worst.cause == KT_CAUSE_DROPPED;
}

static kt_status explain_no_broker(kt_watch *watch, kt_error *err)
{
    kt_failure failure;
    if (!kt_watch_worst_failure(watch, &failure))
        failure =
            (kt_failure){.address = watch->bootstrap[0], .broker_id = -1, .cause = KT_CAUSE_SILENT};
    kt_status status = kt_watch_explain(watch, &failure, PROBE_MS, err);
    if (watch->bootstrap_count > 1 && status == KT_EUNREACHABLE)
        kt_wrap(err, status, "none of the %zu bootstrap addresses answers", watch->bootstrap_count);
    return status;
}

kt_status kt_watch_judge_wait(kt_watch *watch, const kt_metadata_wait *wait, bool connected,
                              kt_error *err)
{
    bool expired = wait->timeout_ms >= 0 && kt_now_ms() - wait->start_ms >= wait->timeout_ms;
    connected = connected && !keeps_failing(watch);
    if (is_hopeless(watch, wait, connected) || (expired && !connected))
        return explain_no_broker(watch, err);
    if (expired)
        return kt_fail(err, KT_ETIMEOUT,
                       "the cluster at %s did not answer a metadata request within %d ms",
                       watch->bootstrap[0].text, wait->timeout_ms);
    return KT_OK;
}

kt_status kt_watch_judge_broker(kt_watch *watch, int32_t id, const kt_address *address,
                                int64_t start_ms, int64_t deadline, kt_error *err)
{
    int64_t now_ms = kt_now_ms();
    kt_failure failure = {.address = *address, .cause = KT_CAUSE_SILENT};
    bool failing = kt_health_find(&watch->health, address, now_ms, &failure);
    if (now_ms < deadline && !(failing && kt_failure_is_settled(&failure, start_ms, now_ms)))
        return KT_OK;
    failure.broker_id = id;
    return kt_watch_explain(watch, &failure, BROKER_PROBE_MS, err);
}

kt_status kt_broker_address(const kt_broker_info *broker, kt_address *address, kt_error *err)
{
    if (kt_address_set(address, broker->host, strlen(broker->host), broker->port))
        return KT_OK;
    return kt_fail(err, KT_EUNREACHABLE,
                   "broker %d advertises no valid address; correct its advertised.listeners",
                   broker->id);
}
