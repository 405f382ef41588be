/* For callers that promise to pass a record's headers on unchanged. */
#pragma once

#include "cluster/consumer.h"

/* As kt_consumed_header, but KT_ECORRUPT if the name, or one that looks the same, holds a NUL. */
kt_status kt_consumed_exact_header(const kt_consumed *record, size_t index, kt_header *header,
                                   kt_error *err);
