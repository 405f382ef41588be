# Programs that the system and interop tests run.
kt_add_program(send_records tests/bin SOURCES send_records.c USES kt::kt)
kt_add_program(steady_load tests/bin SOURCES steady_load.c USES PkgConfig::rdkafka)

# Reads and rewrites messages with protocol/, for comparing with Java.
kt_add_program(rewrite_messages tests/bin SOURCES rewrite_messages.c USES kt_protocol)
