# Builds against an installed libkt:
#
#   cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build-examples
cmake_minimum_required(VERSION 3.22)
project(kt_examples LANGUAGES C)

find_package(kt 0.1 REQUIRED)

add_executable(send_lines send_lines.c)
target_link_libraries(send_lines PRIVATE kt::kt)

add_executable(custom_partitioner custom_partitioner.c)
target_link_libraries(custom_partitioner PRIVATE kt::static)

# A plugin takes libkt's functions from the program that loads it.
add_library(mask_digits MODULE mask_digits.c)
target_link_libraries(mask_digits PRIVATE kt::plugin)
set_target_properties(mask_digits PROPERTIES PREFIX "")

add_library(weighted_selector MODULE weighted_selector.c)
target_link_libraries(weighted_selector PRIVATE kt::plugin)
set_target_properties(weighted_selector PROPERTIES PREFIX "")

add_library(split_events MODULE split_events.c)
target_link_libraries(split_events PRIVATE kt::plugin)
set_target_properties(split_events PROPERTIES PREFIX "")
