kt_add_component(agent
  SOURCES
    bell.c
    catalog.c
    processors/failover.c
    processors/load_balance.c
    processors/processor.c
    processors/runner.c
    processors/selector.c
    channels/capacity.c
    channels/channel.c
    channels/memory.c
    event.c
    outlet.c
    regex.c
  USES kt_base kt_net kt_producer kt_protocol kt_storage PkgConfig::pcre2)
