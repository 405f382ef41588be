/* A ZooKeeper session that prints nothing and whose every call is bounded in time. */
#pragma once

#include "base/buffer.h"
#include "base/log.h"

/* How long discovery waits for a session, so that a tool reports within 5 s. */
#define KT_ZOOKEEPER_TIMEOUT_MS 4000

typedef struct kt_zookeeper kt_zookeeper;

/* Owns its strings. */
typedef struct {
    char **names;
    size_t count;
} kt_znode_names;

/*
 * Connects to "host:port[,host:port...][/chroot]"; the port defaults to 2181. `timeout_ms` bounds
 * this call, and is the session timeout, within which a later call fails if the server is lost.
 * `logger` may be NULL.
 */
kt_status kt_zookeeper_open(const char *connect, int timeout_ms, const kt_logger *logger,
                            kt_zookeeper **out, kt_error *err);

/* The same for a session that may outlast a longer silence than this call waits for. */
kt_status kt_zookeeper_open_lasting(const char *connect, int timeout_ms, int session_timeout_ms,
                                    const kt_logger *logger, kt_zookeeper **out, kt_error *err);

bool kt_zookeeper_is_connected(kt_zookeeper *session);

/* Accepts NULL. */
void kt_zookeeper_close(kt_zookeeper *session);

/* The connect string, for messages. */
const char *kt_zookeeper_address(const kt_zookeeper *session);

/* Replaces the contents of `data`. Paths are below the chroot. KT_ENOTFOUND if there is no node. */
kt_status kt_zookeeper_get(kt_zookeeper *session, const char *path, kt_buffer *data, kt_error *err);

/* The children's names, sorted. KT_ENOTFOUND if there is no node. */
kt_status kt_zookeeper_children(kt_zookeeper *session, const char *path, kt_znode_names *out,
                                kt_error *err);

/* Creates missing parents too. An ephemeral node ends with the session. KT_EEXIST if it exists. */
kt_status kt_zookeeper_create(kt_zookeeper *session, const char *path, const char *data,
                              bool ephemeral, kt_error *err);

/* A missing node is no error. */
kt_status kt_zookeeper_remove(kt_zookeeper *session, const char *path, kt_error *err);

bool kt_znode_names_contain(const kt_znode_names *names, const char *name);
void kt_znode_names_clear(kt_znode_names *names);
