/* The hdfs sink at run time: the slots of its kt_sink_type. */
#pragma once

#include "agent/sinks/hdfs/conf.h"
#include "agent/sinks/sink.h"

kt_status kt_hdfs_writer_open(const kt_component *context, const kt_sink_place *place, void **out,
                              kt_error *err);
kt_sink_result kt_hdfs_writer_process(void *self, kt_error *err);
int64_t kt_hdfs_writer_tend(void *self);
void kt_hdfs_writer_close(void *self);

/* For the check too. Seconds; 0 when there is no rounding, or the unit is unknown. */
int64_t kt_hdfs_round_unit(const kt_hdfs_conf *conf);
size_t kt_hdfs_affix_len(const kt_hdfs_conf *conf);
