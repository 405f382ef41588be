kt_add_component(net
  SOURCES
    listener.c
    peer_name.c
    workers.c
  USES kt_base PkgConfig::libevent)
