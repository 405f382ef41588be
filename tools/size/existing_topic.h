/* The topic that --topic names, as it is today. */
#pragma once

#include "tools/size/findings.h"

/* Fills current_partitions, replication_factor and brokers. */
kt_status kt_size_look_up_topic(kt_size_findings *findings, kt_error *err);
