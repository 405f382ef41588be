/* From hdfs.path to a store, and to the folder in it that no event can leave. */
#pragma once

#include "agent/sinks/hdfs/conf.h"

/* Each is NUL-terminated after a success. */
typedef struct {
    kt_buffer addresses; /* as kt_webhdfs_options takes them; empty for this machine */
    kt_buffer root;      /* the folders before the first escape; absolute, and ending in '/' */
    kt_buffer pattern;   /* the rest */
    kt_buffer doubt;     /* what had to be guessed, as a sentence; or empty */
} kt_hdfs_location;

/* Reads Hadoop's files if it needs them, and contacts nobody. Free `out` after a failure too. */
kt_status kt_hdfs_locate(const kt_hdfs_conf *conf, kt_hdfs_location *out, kt_error *err);
void kt_hdfs_location_free(kt_hdfs_location *location);
