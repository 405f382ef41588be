kt_add_component(partitioner
  SOURCES
    assignor.c
    chooser.c
    cluster_view.c
    java_string.c
    murmur2.c
    roster.c
    rule.c
  USES kt_base)
