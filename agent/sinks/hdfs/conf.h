/* The hdfs sink's properties, as its table in ../hdfs.c fills them. */
#pragma once

#include "agent/sinks/hdfs/format.h"

typedef struct {
    char *path;
    char *prefix, *suffix;
    char *in_use_prefix, *in_use_suffix;
    bool empty_in_use_suffix;
    kt_hdfs_format format;

    int64_t roll_interval_s, roll_size, roll_count, idle_timeout_s;
    int64_t batch_size, max_open_files;
    int64_t call_timeout_ms, close_tries, retry_interval_s;

    bool round, use_local_time;
    int64_t round_value;
    char *round_unit, *time_zone;

    char *kerberos_principal, *kerberos_keytab, *proxy_user;
    char *webhdfs, *hadoop_conf, *user, *ca_file;
    int64_t replication;
    char *journal_folder;
} kt_hdfs_conf;

/* What a file's name has besides its prefix and number. None is NULL. */
typedef struct {
    const char *suffix, *in_use_prefix, *in_use_suffix;
} kt_hdfs_affixes;

static inline kt_hdfs_affixes kt_hdfs_affixes_of(const kt_hdfs_conf *conf)
{
    return (kt_hdfs_affixes){
        .suffix = conf->suffix ? conf->suffix : kt_hdfs_format_extension(&conf->format),
        .in_use_prefix = conf->in_use_prefix ? conf->in_use_prefix : "",
        .in_use_suffix = conf->empty_in_use_suffix ? "" : conf->in_use_suffix,
    };
}
