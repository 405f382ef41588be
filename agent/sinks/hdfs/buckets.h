/* A bucket is one expanded path and prefix, with its open file and the rules for rolling it. */
#pragma once

#include "agent/sinks/hdfs/files.h"
#include "agent/sinks/hdfs/path.h"

typedef struct kt_hdfs_buckets kt_hdfs_buckets;

/* Borrows its arguments. NULL when out of memory. */
kt_hdfs_buckets *kt_hdfs_buckets_new(const kt_hdfs_destination *destination, kt_hdfs_paths *paths,
                                     kt_hdfs_files *files);

/* Ends every file. Accepts NULL. */
void kt_hdfs_buckets_free(kt_hdfs_buckets *buckets);

/* Sorts events into their buckets, borrowing their contents until the turn is settled. */
kt_status kt_hdfs_buckets_add(kt_hdfs_buckets *buckets, const kt_event *events, size_t count,
                              kt_error *err);

/* Whether enough is waiting for one turn. */
bool kt_hdfs_buckets_full(const kt_hdfs_buckets *buckets);

/* Writes and syncs all that was added. */
kt_status kt_hdfs_buckets_write(kt_hdfs_buckets *buckets, kt_error *err);

/* Ends the turn. If it failed, so do the files that it wrote to. */
void kt_hdfs_buckets_settle(kt_hdfs_buckets *buckets, bool failed);

/* Between turns: ends the files whose time is up, and returns when to call again. */
int64_t kt_hdfs_buckets_roll(kt_hdfs_buckets *buckets);
