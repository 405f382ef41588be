/* The arithmetic: from the request and what was measured to a count, and what follows from it. */
#pragma once

#include "tools/size/findings.h"

/* Fills all but the keys and the curve. KT_EINVAL beyond KT_SIZE_MAX_PARTITIONS. */
kt_status kt_size_work_out(kt_size_findings *findings, kt_error *err);

/* min(Tp, Tc). */
double kt_size_partition_rate(const kt_size_findings *findings);
