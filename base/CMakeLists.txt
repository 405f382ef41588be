kt_add_component(base
  SOURCES
    buffer.c
    clock.c
    error.c
    log.c
    sized.c
    thread.c
    topology.c
  USES Threads::Threads)
