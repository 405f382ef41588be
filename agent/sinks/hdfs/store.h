/*
 * Where the hdfs sink's files live: on this machine, or in HDFS through WebHDFS.
 *
 * One thread at a time. Every call may block. Paths are absolute within the store and unescaped;
 * a local one may also be relative.
 */
#pragma once

#include "agent/bell.h"
#include "base/text.h"

typedef struct kt_hdfs_store kt_hdfs_store;
typedef struct kt_hdfs_file kt_hdfs_file; /* each store casts it to a struct of its own */

typedef struct {
    /*
     * Makes a file that holds `bytes`, and its missing folders. If the name is taken it changes
     * nothing and gives KT_OK with *out NULL. After a failure a file may be left, with any start
     * of `bytes`.
     */
    kt_status (*create)(kt_hdfs_store *store, const char *path, kt_span bytes, kt_hdfs_file **out,
                        kt_error *err);

    /* After a failure the file may end in any start of `bytes`, and can only be closed. */
    kt_status (*append)(kt_hdfs_store *store, kt_hdfs_file *file, kt_span bytes, kt_error *err);

    /* Makes safe what was written. After a failure the file can only be closed. */
    kt_status (*sync)(kt_hdfs_store *store, kt_hdfs_file *file, kt_error *err);

    /* Frees `file`, and leaves its contents as they are. */
    void (*close)(kt_hdfs_store *store, kt_hdfs_file *file);

    /*
     * Cuts a closed file back to `size` bytes, a size that it has had; 0 removes it, and accepts
     * a missing one. HDFS refuses while it holds the file for a write that failed: try again later.
     */
    kt_status (*cut)(kt_hdfs_store *store, const char *path, int64_t size, kt_error *err);

    /* Of a closed file. Never replaces `to`. Safe to repeat when its answer was lost. */
    kt_status (*rename)(kt_hdfs_store *store, const char *from, const char *to, kt_error *err);

    /* After every file is closed. */
    void (*free)(kt_hdfs_store *store);
} kt_hdfs_store_ops;

/* The first member of each store's own struct. */
struct kt_hdfs_store {
    const kt_hdfs_store_ops *ops;
};

typedef struct {
    /* The name node's "http://host:port" or "https://host:port". Several, such as an active one
     * and its standby, are separated by commas and tried in turn. */
    const char *addresses;
    const char *user;        /* who writes; NULL for $HADOOP_USER_NAME, or else the agent's user */
    const char *proxy_user;  /* optional: on whose behalf */
    const char *ca_file;     /* optional, PEM: trusted instead of the system's authorities */
    int64_t replication;     /* 0 for the cluster's default */
    int64_t call_timeout_ms; /* for each call above as a whole; 0 for none */
    const kt_bell *stop;     /* optional; once it is rung, calls have a moment left in all */
} kt_webhdfs_options;

/* Contacts nobody, and copies the options. */
kt_status kt_webhdfs_open(const kt_webhdfs_options *options, kt_hdfs_store **out, kt_error *err);

/* Whether kt_webhdfs_open accepts these `addresses`. */
kt_status kt_webhdfs_check_addresses(const char *addresses, kt_error *err);
