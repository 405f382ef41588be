cmake_minimum_required(VERSION 3.22)

file(STRINGS include/kt/common.h version_line REGEX "#define KT_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version_line}")
project(kt VERSION ${version} DESCRIPTION "A Kafka toolkit in C" LANGUAGES C)

include(GNUInstallDirs)
include(cmake/Options.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_library(kt_headers INTERFACE)
target_include_directories(kt_headers INTERFACE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})

# A folder uses only those above it.
add_subdirectory(base)
add_subdirectory(partitioner)
add_subdirectory(interceptors)
add_subdirectory(cluster)
add_subdirectory(producer)
add_subdirectory(tools)

if(KT_BUILD_TESTS)
  enable_testing()
  add_custom_target(threaded_tests)
  add_subdirectory(tests/unit)
endif()
if(KT_FUZZ)
  add_custom_target(fuzzers)
  add_subdirectory(tests/fuzz)
endif()
if(KT_BUILD_BENCH)
  add_subdirectory(bench)
endif()
