/* Where Java's partitioner would put a sample of keys. */
#pragma once

#include "tools/size/findings.h"
#include "tools/size/key_sample.h"

/* Fills findings->keys, once the plan is worked out. The sample is not empty. */
kt_status kt_size_spread_keys(kt_size_findings *findings, const kt_key_sample *sample,
                              kt_error *err);
