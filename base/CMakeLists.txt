kt_add_component(base
  SOURCES
    buffer.c
    clock.c
    config.c
    error.c
    file.c
    log.c
    plugin.c
    prop_table.c
    properties.c
    sized.c
    suggest.c
    text.c
    text_decode.c
    thread.c
    topology.c
  USES Threads::Threads ${CMAKE_DL_LIBS})
