# The shared objects that test_plugin loads.
foreach(name sample hollow too_new)
  add_library(plugin_${name} MODULE ${name}.c)
  target_link_libraries(plugin_${name} PRIVATE kt_headers)
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  add_dependencies(test_plugin plugin_${name})
endforeach()
target_compile_definitions(test_plugin PRIVATE PLUGIN_DIR="${CMAKE_CURRENT_BINARY_DIR}")
set_target_properties(test_plugin PROPERTIES ENABLE_EXPORTS ON)
