# The kinds of target in this tree. Each takes SOURCES, and USES for what it links.

# A folder's code, as the internal static library kt_<name>.
function(kt_add_component name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(kt_${name}_objects OBJECT ${ARG_SOURCES})
  target_link_libraries(kt_${name}_objects PUBLIC kt_headers ${ARG_USES})
  add_library(kt_${name} STATIC $<TARGET_OBJECTS:kt_${name}_objects>)
  target_link_libraries(kt_${name} PUBLIC kt_headers ${ARG_USES})
endfunction()

function(kt_add_program name directory)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE kt_headers ${ARG_USES})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${directory})
endfunction()

# An installed command.
function(kt_add_command name)
  kt_add_program(${name} bin ${ARGN})
  install(TARGETS ${name} COMPONENT commands)
endfunction()

# A cmocka program from test_<name>.c and any further SOURCES. THREADED ones also run under TSan.
function(kt_add_unit_test name)
  cmake_parse_arguments(ARG "THREADED" "" "SOURCES;USES" ${ARGN})
  kt_add_program(test_${name} tests/bin
    SOURCES test_${name}.c ${ARG_SOURCES} USES ${ARG_USES} PkgConfig::cmocka)
  add_test(NAME ${name} COMMAND test_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 180)
  if(ARG_THREADED)
    set_tests_properties(${name} PROPERTIES LABELS threaded)
    add_dependencies(threaded_tests test_${name})
  endif()
endfunction()

# A libFuzzer program from fuzz_<name>.c and any further SOURCES.
function(kt_add_fuzzer name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  kt_add_program(fuzz_${name} fuzz SOURCES fuzz_${name}.c ${ARG_SOURCES} USES ${ARG_USES})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  target_compile_options(fuzz_${name} PRIVATE -Wno-missing-prototypes)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

# Makes a program that links kt_producer offer the whole public API to the plugins that it loads.
function(kt_export_api name)
  set(symbol_map ${PROJECT_SOURCE_DIR}/packaging/libkt.map)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${symbol_map})
  file(READ ${symbol_map} text)
  string(REGEX MATCHALL "kt_[a-z0-9_]+" symbols "${text}")
  list(TRANSFORM symbols PREPEND LINKER:--undefined=)
  target_link_options(${name} PRIVATE ${symbols})
  set_target_properties(${name} PROPERTIES ENABLE_EXPORTS ON)
endfunction()
