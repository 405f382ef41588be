# Programs that the system and interop tests run.
kt_add_program(assign tests/bin SOURCES assign.c USES kt::kt)
kt_add_program(numbered_load tests/bin SOURCES numbered_load.c USES kt::kt Threads::Threads)
kt_add_program(send_records tests/bin SOURCES send_records.c USES kt::kt)
kt_add_program(steady_load tests/bin SOURCES steady_load.c USES PkgConfig::rdkafka)

# Reads and rewrites messages with protocol/, for comparing with Java.
kt_add_program(rewrite_messages tests/bin SOURCES rewrite_messages.c USES kt_protocol)

# Preloaded into kt-broker, for a disk that is slow, failing or full.
add_library(bad_disk MODULE bad_disk.c)
target_link_libraries(bad_disk PRIVATE kt_headers)
set_target_properties(bad_disk PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
