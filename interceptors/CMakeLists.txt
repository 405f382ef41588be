kt_add_component(interceptors
  SOURCES
    builtin.c
    chain.c
    counter.c
    draft.c
    header.c
    record_id.c
    timestamp.c
  USES kt_base)
