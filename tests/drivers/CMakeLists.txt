# Programs on the public API that the system and interop tests run.
kt_add_program(send_records tests/bin SOURCES send_records.c USES kt::kt)
