kt_add_component(net
  SOURCES
    listener.c
    workers.c
  USES kt_base PkgConfig::libevent)
