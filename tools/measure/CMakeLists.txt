# The measuring that kt-perf and kt-size share.
kt_add_component(measure
  SOURCES
    consume_run.c
    histogram.c
    latency_run.c
    open.c
    payloads.c
    produce_run.c
    produce_tally.c
  USES kt_tools kt_cluster kt_producer)
