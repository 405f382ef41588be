# Another project, which takes libkt through FetchContent and has settings of its own.
cmake_minimum_required(VERSION 3.22)
project(parent VERSION 7 LANGUAGES C)

set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD ON)
set(BUILD_SHARED_LIBS ON)

include(FetchContent)
FetchContent_Declare(kt SOURCE_DIR ${KT_CHECKOUT})
FetchContent_MakeAvailable(kt)

foreach(library kt static)
  add_executable(send_with_${library} ${kt_SOURCE_DIR}/examples/send_lines.c)
  target_link_libraries(send_with_${library} PRIVATE kt::${library})
endforeach()
install(TARGETS send_with_static DESTINATION bin)
