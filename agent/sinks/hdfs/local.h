/* The hdfs sink's store on this machine's file system. */
#pragma once

#include "agent/sinks/hdfs/store.h"

/* It has no state, so all sinks share it. */
kt_hdfs_store *kt_hdfs_local_store(void);

/* Whether the sinks together hold their share of the process's descriptors, which is half. */
bool kt_hdfs_local_crowded(void);
