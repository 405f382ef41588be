#include "agent/catalog.h"

const kt_source_type *const kt_source_types[] = {
    NULL,
};

const kt_channel_type *const kt_channel_types[] = {
    NULL,
};

const kt_sink_type *const kt_sink_types[] = {
    NULL,
};
