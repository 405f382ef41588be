kt_add_program(send_loop bench SOURCES send_loop.c USES kt_producer kt_base PkgConfig::rdkafka)
kt_add_program(engine_driver bench
  SOURCES engine/driver.c engine/bare.c engine/libkt.c engine/rdkafka.c
  USES kt_producer kt_protocol kt_base PkgConfig::rdkafka)
