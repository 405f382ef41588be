kt_add_component(consume
  SOURCES arguments.c deserializer.c formatter.c printer.c range.c reading.c selection.c
  USES kt_tools kt_cluster)

kt_add_command(kt-consume SOURCES main.c USES kt_consume)
