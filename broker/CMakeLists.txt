kt_add_component(broker
  SOURCES
    broker.c
  USES kt_base kt_net)
