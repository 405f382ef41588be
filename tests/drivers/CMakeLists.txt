# Programs that the system and interop tests run.
kt_add_program(send_records tests/bin SOURCES send_records.c USES kt::kt)
kt_add_program(steady_load tests/bin SOURCES steady_load.c USES PkgConfig::rdkafka)
