#include "broker/registration.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/thread.h"
#include "cluster/zookeeper.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    CHECK_INTERVAL_MS = 1000
};

/* Stays behind, to tell the /brokers that a kt-broker made from a stopped Kafka cluster's. */
#define MARK "/kt-broker"

struct kt_registration {
    const kt_broker_settings *settings;
    const kt_logger *logger;
    char *hosts;
    kt_span chroot;      /* part of every path, since it may have to be created */
    kt_buffer entry;     /* JSON */
    kt_buffer signature; /* the part of it that names our data folder's cluster */

    /* The thread's, once it runs. */
    kt_zookeeper *session; /* NULL while not registered */
    kt_buffer path, data;

    pthread_t thread;
    bool running;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    bool stopping;
};

static void write_host(const kt_listener_settings *listener, char host[256])
{
    const char *named = listener->advertised_host[0] ? listener->advertised_host : listener->host;
    bool any = strcmp(named, "0.0.0.0") == 0 || strcmp(named, "::") == 0;
    if (!any || gethostname(host, 256) != 0)
        memcpy(host, named, 256);
}

/* Kafka's version 4 layout. Names and hosts were checked to hold nothing that JSON would escape. */
static void write_entry(kt_registration *self, const int32_t *ports)
{
    const kt_broker_settings *settings = self->settings;
    kt_buffer *json = &self->entry;
    kt_buffer_printf(json, "{\"version\":4,%s,\"jmx_port\":-1,\"timestamp\":\"%" PRId64 "\",",
                     kt_buffer_text(&self->signature), kt_epoch_ms());
    for (size_t i = 0; i < settings->listener_count; i++) {
        const kt_listener_settings *listener = &settings->listeners[i];
        int32_t port = listener->advertised_port ? listener->advertised_port : ports[i];
        char host[256];
        write_host(listener, host);
        if (i == 0)
            kt_buffer_printf(json, "\"host\":\"%s\",\"port\":%d,\"endpoints\":[", host, port);
        bool ipv6 = strchr(host, ':') != NULL;
        kt_buffer_printf(json, "%s\"%s://%s%s%s:%d\"", i ? "," : "", listener->name,
                         ipv6 ? "[" : "", host, ipv6 ? "]" : "", port);
    }
    kt_buffer_puts(json, "],\"listener_security_protocol_map\":{");
    for (size_t i = 0; i < settings->listener_count; i++)
        kt_buffer_printf(json, "%s\"%s\":\"PLAINTEXT\"", i ? "," : "", settings->listeners[i].name);
    kt_buffer_puts(json, "}}");
}

/* Valid until the next call. */
static const char *path_of(kt_registration *self, const char *node, const char *child)
{
    kt_buffer_clear(&self->path);
    kt_buffer_printf(&self->path, "%.*s%s%s", KT_SPAN_ARGS(self->chroot), node, child);
    return kt_buffer_text(&self->path);
}

static kt_status read_node(kt_registration *self, const char *path, bool *exists, kt_error *err)
{
    kt_status status = kt_zookeeper_get(self->session, path, &self->data, err);
    *exists = status == KT_OK;
    return status == KT_ENOTFOUND ? KT_OK : status;
}

static kt_status claim_ensemble(kt_registration *self, kt_error *err)
{
    static const char *const kafkas[] = {"/controller_epoch", "/cluster/id", "/brokers/ids"};
    bool marked;
    kt_status status = read_node(self, path_of(self, MARK, ""), &marked, err);
    size_t telling =
        KT_COUNT(kafkas) - (marked ? 1 : 0); /* the last is ours if the mark is there */
    for (size_t i = 0; status == KT_OK && i < telling; i++) {
        bool exists;
        status = read_node(self, path_of(self, kafkas[i], ""), &exists, err);
        if (exists)
            return kt_fail(err, KT_ECONFIG,
                           "ZooKeeper at %s belongs to a Kafka cluster (it holds %s), which "
                           "kt-broker cannot join; give it a chroot of its own, such as %s/kt",
                           self->settings->zookeeper_connect, kafkas[i], self->hosts);
    }
    if (status == KT_OK && !marked)
        status = kt_zookeeper_create(self->session, path_of(self, MARK, ""), "{\"version\":1}",
                                     false, err);
    return status;
}

/* We hold the data folder's lock, so an entry with its cluster id is left from an earlier session.
 */
static kt_status clear_entries(kt_registration *self, kt_error *err)
{
    kt_znode_names ids;
    kt_status status =
        kt_zookeeper_children(self->session, path_of(self, "/brokers/ids", ""), &ids, err);
    for (size_t i = 0; status == KT_OK && i < ids.count; i++) {
        const char *path = path_of(self, "/brokers/ids/", ids.names[i]);
        bool exists;
        status = read_node(self, path, &exists, err);
        if (exists && strstr(kt_buffer_text(&self->data), kt_buffer_text(&self->signature)))
            status = kt_zookeeper_remove(self->session, path, err);
        else if (exists)
            status = kt_fail(err, KT_ECONFIG,
                             "another broker (id %s) is registered in ZooKeeper at %s, and "
                             "kt-broker does not form clusters; give each a chroot of its own, or "
                             "wait for a dead one's session to expire",
                             KT_SHOW(ids.names[i]), self->settings->zookeeper_connect);
    }
    kt_znode_names_clear(&ids);
    return status == KT_ENOTFOUND ? KT_OK : status;
}

static void end_session(kt_registration *self)
{
    kt_zookeeper_close(self->session);
    self->session = NULL;
}

static kt_status enrol(kt_registration *self, kt_error *err)
{
    char id[24];
    snprintf(id, sizeof id, "%" PRId64, self->settings->node_id);
    kt_status status = kt_zookeeper_open_lasting(self->hosts, KT_ZOOKEEPER_TIMEOUT_MS,
                                                 (int)self->settings->zookeeper_session_timeout_ms,
                                                 self->logger, &self->session, err);
    if (status == KT_OK)
        status = claim_ensemble(self, err);
    if (status == KT_OK)
        status = clear_entries(self, err);
    if (status == KT_OK)
        status = kt_zookeeper_create(self->session, path_of(self, "/brokers/ids/", id),
                                     kt_buffer_text(&self->entry), true, err);
    if (status == KT_OK)
        kt_log(self->logger, KT_LOG_INFO, "registered as broker %s in ZooKeeper at %s", id,
               self->settings->zookeeper_connect);
    else
        end_session(self);
    return status;
}

static void report(const kt_registration *self, const kt_error *why)
{
    kt_log(self->logger, KT_LOG_WARNING, "not registered in ZooKeeper, and will keep trying: %s",
           why->message);
}

static bool await_next_check(kt_registration *self)
{
    int64_t deadline = kt_deadline(CHECK_INTERVAL_MS);
    pthread_mutex_lock(&self->lock);
    while (!self->stopping && kt_cond_wait_until(&self->wake, &self->lock, deadline))
        continue;
    bool stopping = self->stopping;
    pthread_mutex_unlock(&self->lock);
    return !stopping;
}

/* A lost session is replaced, not awaited: an ensemble that lost its data never says "expired". */
static void *keep_registered(void *context)
{
    kt_registration *self = context;
    kt_status last = self->session ? KT_OK : KT_EUNREACHABLE;
    while (await_next_check(self)) {
        if (self->session && kt_zookeeper_is_connected(self->session))
            continue;
        end_session(self);
        kt_error why;
        kt_status status = enrol(self, &why);
        if (status != KT_OK && status != last)
            report(self, &why);
        last = status;
    }
    return NULL;
}

static kt_status start(kt_registration *self, const int32_t *ports, const char *cluster_id,
                       kt_error *err)
{
    const char *connect = self->settings->zookeeper_connect;
    self->chroot = kt_span_of(strchrnul(connect, '/'));
    self->hosts = strndup(connect, (size_t)(self->chroot.at - connect));
    while (self->chroot.len && self->chroot.at[self->chroot.len - 1] == '/')
        self->chroot.len--;
    if (strpbrk(self->chroot.at, ", \t"))
        return kt_fail(err, KT_ECONFIG,
                       "write the chroot once, after the last host, as in a:2181,b:2181/kt");
    kt_buffer_printf(&self->signature, "\"kt_cluster_id\":\"%s\"", cluster_id);
    write_entry(self, ports);
    if (!self->hosts || self->signature.failed || self->entry.failed)
        return kt_fail_nomem(err);

    kt_error why;
    kt_status status = enrol(self, &why);
    if (status == KT_EUNREACHABLE)
        report(self, &why);
    else if (status != KT_OK)
        return kt_fail(err, status, "%s", why.message);
    status = kt_thread_start(&self->thread, "kt-zookeeper", keep_registered, self, err);
    self->running = status == KT_OK;
    return status;
}

kt_status kt_registration_start(const kt_broker_settings *settings, const int32_t *ports,
                                const char *cluster_id, const kt_logger *logger,
                                kt_registration **out, kt_error *err)
{
    *out = NULL;
    kt_registration *self = calloc(1, sizeof *self);
    if (!self)
        return kt_fail_nomem(err);
    self->settings = settings;
    self->logger = logger;
    pthread_mutex_init(&self->lock, NULL);
    kt_cond_init(&self->wake);
    kt_status status = start(self, ports, cluster_id, err);
    if (status != KT_OK) {
        kt_registration_stop(self);
        return kt_wrap(err, status, "zookeeper.connect");
    }
    *out = self;
    return KT_OK;
}

void kt_registration_stop(kt_registration *registration)
{
    if (!registration)
        return;
    if (registration->running) {
        pthread_mutex_lock(&registration->lock);
        registration->stopping = true;
        pthread_cond_signal(&registration->wake);
        pthread_mutex_unlock(&registration->lock);
        pthread_join(registration->thread, NULL);
    }
    end_session(registration);
    pthread_cond_destroy(&registration->wake);
    pthread_mutex_destroy(&registration->lock);
    kt_buffer_free(&registration->entry);
    kt_buffer_free(&registration->signature);
    kt_buffer_free(&registration->path);
    kt_buffer_free(&registration->data);
    free(registration->hosts);
    free(registration);
}
