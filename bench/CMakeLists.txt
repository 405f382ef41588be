kt_add_program(send_loop bench SOURCES send_loop.c USES kt_producer kt_base PkgConfig::rdkafka)
