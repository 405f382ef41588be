kt_add_component(agent
  SOURCES
    bell.c
    catalog.c
    event.c
    outlet.c
  USES kt_base kt_net kt_producer kt_protocol kt_storage)
