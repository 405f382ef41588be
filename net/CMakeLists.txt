kt_add_component(net
  SOURCES
    workers.c
  USES kt_base PkgConfig::libevent)
