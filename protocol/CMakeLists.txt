kt_add_component(protocol
  SOURCES
    api.c
    arena.c
    error_code.c
    message.c
    messages/admin.c
    messages/cluster.c
    messages/data.c
    messages/groups.c
    messages/offsets.c
    reader.c
    schema.c
    schema_read.c
    schema_write.c
    writer.c
  USES kt_base)
