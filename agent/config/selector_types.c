#include "agent/config/selector_types.h"

static const kt_prop replicating_props[] = {
    {.name = "optional",
     .offset = offsetof(kt_selector_conf, optional),
     .help = "Channels that go without the events that they cannot take."},
    {0},
};

static const kt_prop multiplexing_props[] = {
    {.name = "header",
     .fallback = "flume.selector.header",
     .offset = offsetof(kt_selector_conf, header),
     .help = "The header whose value chooses the channels."},
    {.name = "mapping.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kt_selector_conf, required_by_value),
     .help = "The channels for the value that follows the dot, which must match exactly."},
    {.name = "default",
     .offset = offsetof(kt_selector_conf, fallback),
     .help = "The channels for events whose header is absent or has no mapping. Without it, such "
             "events are dropped."},
    {.name = "optional.",
     .type = KT_PROP_FAMILY,
     .offset = offsetof(kt_selector_conf, optional_by_value),
     .help = "More channels for a value, which go without the events that they cannot take."},
    {0},
};

static const kt_component_type replicating = {
    .alias = "replicating",
    .java_class = "org.apache.flume.channel.ReplicatingChannelSelector",
    .summary = "Gives every event to each of the source's channels. This is the default.",
    .props = replicating_props,
    .conf_size = sizeof(kt_selector_conf),
};

static const kt_component_type multiplexing = {
    .alias = "multiplexing",
    .java_class = "org.apache.flume.channel.MultiplexingChannelSelector",
    .summary = "Chooses among the source's channels by the value of a header.",
    .props = multiplexing_props,
    .conf_size = sizeof(kt_selector_conf),
};

const kt_component_type *const kt_channel_selector_types[] = {&replicating, &multiplexing, NULL};
