kt_add_component(partitioner
  SOURCES
    chooser.c
    cluster_view.c
    murmur2.c
    rule.c
  USES kt_base)
