/* A record as one line of a dump: see docs/dump.md. */
#pragma once

#include "base/buffer.h"
#include "cluster/consumer.h"

/* KT_ECORRUPT, with part of the line appended, if the headers cannot be read exactly. */
kt_status kt_dump_write(const kt_consumed *record, kt_buffer *out, kt_error *err);
