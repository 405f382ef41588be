#include "agent/catalog.h"

const kt_source_type *const kt_source_types[] = {
    NULL,
};

extern const kt_channel_type kt_channel_memory;

const kt_channel_type *const kt_channel_types[] = {
    &kt_channel_memory,
    NULL,
};

const kt_sink_type *const kt_sink_types[] = {
    NULL,
};
