#include "cluster/zookeeper.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cluster/probe.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <zookeeper/zookeeper.h>

enum {
    ZOOKEEPER_PORT = 2181,
    MAX_SERVERS = 32,
    MAX_NODE_BYTES = 16 << 20,
    USUAL_NODE_BYTES = 4096,
    SUSPICION_MS = 250, /* after this long without a session, see whether one is possible */
    PROBE_MS = 500
};

struct kt_zookeeper {
    zhandle_t *handle;
    char *connect;
    kt_address servers[MAX_SERVERS]; /* those that resolve */
    size_t server_count;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool connected; /* written on the client's completion thread */
};

static void on_event(zhandle_t *handle, int type, int state, const char *path, void *context)
{
    (void)handle, (void)path;
    kt_zookeeper *session = context;
    if (type != ZOO_SESSION_EVENT)
        return;
    pthread_mutex_lock(&session->lock);
    session->connected = state == ZOO_CONNECTED_STATE;
    pthread_cond_broadcast(&session->changed);
    pthread_mutex_unlock(&session->lock);
}

/* The callback has no context to find a logger by, and the log level belongs to the process. */
static void discard_log(const char *message)
{
    (void)message;
}

/* The client gives up if any one name does not resolve, so it is given only those that do. */
static kt_status read_servers(kt_zookeeper *session, const char *at, const char *end,
                              const kt_logger *logger, kt_error *err)
{
    kt_address address;
    do {
        const char *comma = memchr(at, ',', (size_t)(end - at));
        size_t len = (size_t)((comma ? comma : end) - at);
        if (!kt_address_parse(&address, at, len, ZOOKEEPER_PORT) ||
            session->server_count == MAX_SERVERS)
            return kt_fail(err, KT_ECONFIG,
                           "'%s' is not a ZooKeeper address; write host:port[,host:port][/chroot] "
                           "with at most %d hosts",
                           session->connect, MAX_SERVERS);
        if (kt_probe_resolves(&address))
            session->servers[session->server_count++] = address;
        else
            kt_log(logger, KT_LOG_DEBUG, "ZooKeeper host '%s' does not resolve", address.host);
        at += len + 1;
    } while (at < end);

    if (!session->server_count)
        return kt_fail(err, KT_EUNREACHABLE,
                       "cannot connect to ZooKeeper at %s: the host name does not resolve; check "
                       "its spelling, and DNS",
                       session->connect);
    return KT_OK;
}

static kt_status write_connect_string(kt_zookeeper *session, const kt_logger *logger,
                                      kt_buffer *text, kt_error *err)
{
    const char *chroot = strchrnul(session->connect, '/');
    size_t chroot_len = strlen(chroot);
    if (strchr(chroot, ',') && strchr(chroot, ':'))
        return kt_fail(err, KT_ECONFIG,
                       "ZooKeeper address '%s': write the chroot once, after the last host, as in "
                       "a:2181,b:2181/kafka",
                       session->connect);
    kt_status status = read_servers(session, session->connect, chroot, logger, err);
    if (status != KT_OK)
        return status;

    for (size_t i = 0; i < session->server_count; i++)
        kt_buffer_printf(text, "%s%s:%d", i ? "," : "", session->servers[i].host,
                         session->servers[i].port);
    while (chroot_len && chroot[chroot_len - 1] == '/')
        chroot_len--;
    kt_buffer_append(text, chroot, chroot_len);
    return text->failed ? kt_fail_nomem(err) : KT_OK;
}

static kt_status start(kt_zookeeper *session, const char *connect, int timeout_ms, kt_error *err)
{
    /* The client's threads inherit the mask, and so leave signals to the application's. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    session->handle = zookeeper_init2(connect, on_event, timeout_ms, NULL, session, 0, discard_log);
    int cause = errno;
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    if (session->handle)
        return KT_OK;
    if (cause == EINVAL)
        return kt_fail(err, KT_ECONFIG,
                       "'%s' is not a ZooKeeper address; write host:port[,host:port][/chroot]",
                       session->connect);
    return kt_fail_errno(err, cause, "cannot connect to ZooKeeper at %s", session->connect);
}

static bool await_connection(kt_zookeeper *session, int64_t deadline)
{
    pthread_mutex_lock(&session->lock);
    while (!session->connected && kt_cond_wait_until(&session->changed, &session->lock, deadline))
        continue;
    bool connected = session->connected;
    pthread_mutex_unlock(&session->lock);
    return connected;
}

/* Why no server can give a session, or NULL if one may. The client itself never says. */
static const char *find_obstacle(const kt_zookeeper *session, int64_t deadline)
{
    const char *obstacle = "connection refused; check the address, and that ZooKeeper is running";
    for (size_t i = 0; i < session->server_count; i++) {
        kt_peer peer = kt_probe(&session->servers[i], kt_time_left(deadline, PROBE_MS));
        if (peer == KT_PEER_ZOOKEEPER || peer == KT_PEER_UNKNOWN)
            return NULL;
        if (peer != KT_PEER_ABSENT)
            obstacle = "what listens there is not ZooKeeper; if it is a Kafka broker, pass it as "
                       "--bootstrap-server or bootstrap.servers";
    }
    return obstacle;
}

static kt_status await_session(kt_zookeeper *session, int timeout_ms, kt_error *err)
{
    int64_t deadline = kt_deadline(timeout_ms);
    if (await_connection(session, kt_deadline(kt_time_left(deadline, SUSPICION_MS))))
        return KT_OK;
    const char *obstacle = find_obstacle(session, deadline);
    if (await_connection(session, obstacle ? 0 : deadline))
        return KT_OK;
    return kt_fail(err, KT_EUNREACHABLE, "cannot connect to ZooKeeper at %s: %s", session->connect,
                   obstacle ? obstacle
                            : "no answer; check the address, any firewall on the way, and that the "
                              "ensemble has a quorum");
}

kt_status kt_zookeeper_open(const char *connect, int timeout_ms, const kt_logger *logger,
                            kt_zookeeper **out, kt_error *err)
{
    return kt_zookeeper_open_lasting(connect, timeout_ms, timeout_ms, logger, out, err);
}

kt_status kt_zookeeper_open_lasting(const char *connect, int timeout_ms, int session_timeout_ms,
                                    const kt_logger *logger, kt_zookeeper **out, kt_error *err)
{
    *out = NULL;
    kt_zookeeper *session = calloc(1, sizeof *session);
    if (!session)
        return kt_fail_nomem(err);
    pthread_mutex_init(&session->lock, NULL);
    kt_cond_init(&session->changed);
    session->connect = strdup(connect);

    kt_buffer resolved = {0};
    kt_status status = session->connect ? write_connect_string(session, logger, &resolved, err)
                                        : kt_fail_nomem(err);
    if (status == KT_OK)
        status = start(session, kt_buffer_text(&resolved), session_timeout_ms, err);
    if (status == KT_OK)
        status = await_session(session, timeout_ms, err);
    kt_buffer_free(&resolved);
    if (status != KT_OK) {
        kt_zookeeper_close(session);
        return status;
    }
    kt_log(logger, KT_LOG_DEBUG, "connected to ZooKeeper at %s", connect);
    *out = session;
    return KT_OK;
}

bool kt_zookeeper_is_connected(kt_zookeeper *session)
{
    return await_connection(session, 0);
}

void kt_zookeeper_close(kt_zookeeper *session)
{
    if (!session)
        return;
    if (session->handle)
        zookeeper_close(session->handle);
    pthread_cond_destroy(&session->changed);
    pthread_mutex_destroy(&session->lock);
    free(session->connect);
    free(session);
}

const char *kt_zookeeper_address(const kt_zookeeper *session)
{
    return session->connect;
}

static kt_status call_failed(const kt_zookeeper *session, const char *verb, const char *path,
                             int code, kt_error *err)
{
    kt_status status = KT_EUNREACHABLE;
    if (code == ZNONODE)
        status = KT_ENOTFOUND;
    else if (code == ZNODEEXISTS)
        status = KT_EEXIST;
    else if (code == ZNOAUTH)
        status = KT_EDENIED;
    else if (code == ZBADARGUMENTS)
        status = KT_EINVAL;
    return kt_fail(err, status, "cannot %s %s in ZooKeeper at %s: %s", verb, path, session->connect,
                   zerror(code));
}

kt_status kt_zookeeper_get(kt_zookeeper *session, const char *path, kt_buffer *data, kt_error *err)
{
    kt_buffer_clear(data);
    for (int room = USUAL_NODE_BYTES; room <= MAX_NODE_BYTES;) {
        char *bytes = kt_buffer_reserve(data, (size_t)room);
        if (!bytes)
            return kt_fail_nomem(err);
        int len = room;
        struct Stat stat;
        int code = zoo_get(session->handle, path, 0, bytes, &len, &stat);
        if (code != ZOK)
            return call_failed(session, "read", path, code, err);
        if (stat.dataLength <= room) {
            data->len = len > 0 ? (size_t)len : 0;
            return KT_OK;
        }
        room = stat.dataLength;
    }
    return kt_fail(err, KT_ETOOLARGE, "%s in ZooKeeper at %s is larger than %d bytes", path,
                   session->connect, MAX_NODE_BYTES);
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

kt_status kt_zookeeper_children(kt_zookeeper *session, const char *path, kt_znode_names *out,
                                kt_error *err)
{
    *out = (kt_znode_names){0};
    struct String_vector children = {0};
    int code = zoo_get_children(session->handle, path, 0, &children);
    if (code != ZOK)
        return call_failed(session, "read", path, code, err);
    /* The vector and its strings come from malloc, so they can be adopted. */
    out->names = children.data;
    out->count = children.count > 0 ? (size_t)children.count : 0;
    if (out->count)
        qsort(out->names, out->count, sizeof *out->names, compare_names);
    return KT_OK;
}

kt_status kt_zookeeper_create(kt_zookeeper *session, const char *path, const char *data,
                              bool ephemeral, kt_error *err)
{
    /* If a parent cannot be made, the last call says so. */
    for (const char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        char *parent = strndup(path, (size_t)(slash - path));
        if (!parent)
            return kt_fail_nomem(err);
        (void)zoo_create(session->handle, parent, NULL, -1, &ZOO_OPEN_ACL_UNSAFE, 0, NULL, 0);
        free(parent);
    }
    int code = zoo_create(session->handle, path, data, (int)strlen(data), &ZOO_OPEN_ACL_UNSAFE,
                          ephemeral ? ZOO_EPHEMERAL : 0, NULL, 0);
    return code == ZOK ? KT_OK : call_failed(session, "create", path, code, err);
}

kt_status kt_zookeeper_remove(kt_zookeeper *session, const char *path, kt_error *err)
{
    int code = zoo_delete(session->handle, path, -1);
    return code == ZOK || code == ZNONODE ? KT_OK : call_failed(session, "remove", path, code, err);
}

bool kt_znode_names_contain(const kt_znode_names *names, const char *name)
{
    return names->count &&
           bsearch(&name, names->names, names->count, sizeof *names->names, compare_names);
}

void kt_znode_names_clear(kt_znode_names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->names[i]);
    free(names->names);
    *names = (kt_znode_names){0};
}
