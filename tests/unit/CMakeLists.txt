kt_add_unit_test(partitioner USES kt_partitioner)
kt_add_unit_test(deserializer USES kt_consume)
kt_add_unit_test(draft USES kt_interceptors)
kt_add_unit_test(interceptors THREADED USES kt_interceptors)
# The objects, for the sake of functions that only a plugin calls.
kt_add_unit_test(plugin USES kt_partitioner_objects kt_interceptors)
add_subdirectory(plugins)
kt_add_unit_test(options USES kt_tools)
kt_add_unit_test(topic_selection USES kt_topics)

foreach(suite send callbacks faults)
  kt_add_unit_test(producer_${suite} THREADED SOURCES producer_rig.c c11_threads.c USES kt_producer)
endforeach()
