kt_add_component(consume
  SOURCES
    arguments.c
    deserializer.c
    dump_writer.c
    formatter.c
    printer.c
    range.c
    reading.c
    selection.c
    template.c
  USES kt_tools kt_cluster kt_dump OpenSSL::Crypto)

kt_add_command(kt-consume SOURCES main.c USES kt_consume)
