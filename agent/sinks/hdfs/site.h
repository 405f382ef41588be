/* Hadoop's own configuration, core-site.xml and hdfs-site.xml, which Flume has on its classpath. */
#pragma once

#include "base/text.h"

/* Starts zeroed. */
typedef struct {
    kt_buffer folder; /* where it was found; empty if nowhere */
    kt_buffer pairs;  /* names and values by turns, each with its NUL */
} kt_hadoop_site;

/*
 * Reads `folder`, which must have one of the files, or for NULL the first that does of
 * $HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop and /etc/hadoop/conf. Free `site` after a failure too.
 */
kt_status kt_hadoop_site_load(kt_hadoop_site *site, const char *folder, kt_error *err);

/* Adds the properties of one file. */
kt_status kt_hadoop_site_parse(kt_hadoop_site *site, kt_span xml, kt_error *err);
void kt_hadoop_site_free(kt_hadoop_site *site);

/* Appends the value, with ${other.property} and ${env.NAME} replaced. False if it is not set. */
bool kt_hadoop_site_get(const kt_hadoop_site *site, const char *name, kt_buffer *out);
