/* Every type of component that the agent has. Each list ends with NULL. */
#pragma once

#include "agent/channels/channel.h"
#include "agent/interceptors/interceptor.h"
#include "agent/sinks/sink.h"
#include "agent/sources/source.h"

extern const kt_source_type *const kt_source_types[];
extern const kt_interceptor_type *const kt_interceptor_types[];
extern const kt_channel_type *const kt_channel_types[];
extern const kt_sink_type *const kt_sink_types[];
