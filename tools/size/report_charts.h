/* The page's charts, as inline SVG. Their colours come from the page's style sheet. */
#pragma once

#include "base/buffer.h"
#include "tools/size/findings.h"

/* Predicted and measured throughput against partitions. `target` may be 0. */
void kt_report_curve_chart(kt_buffer *page, const kt_curve *curve, double target);

/* The sample's records in each of `partitions`. */
void kt_report_key_chart(kt_buffer *page, const kt_size_keys *keys, int32_t partitions);
