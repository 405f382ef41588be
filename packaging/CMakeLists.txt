# libkt as it is installed: both libraries, the headers, kt.pc and the CMake package.

include(CMakePackageConfigHelpers)

# Raised only by a change that breaks programs already linked.
set(abi_version 0)

set(components kt_base kt_protocol kt_partitioner kt_interceptors kt_cluster kt_transport kt_producer)
list(TRANSFORM components REPLACE ".+" "$<TARGET_OBJECTS:\\0_objects>" OUTPUT_VARIABLE objects)

# What a user of the static library links besides. Flags rather than packages, so that a user of
# the shared one needs none of their development files.
set(static_dependencies
  ${rdkafka_LDFLAGS} ${jansson_LDFLAGS} ${kt_codecs_LDFLAGS}
  -lzookeeper_mt -lssl -lcrypto -ldl -pthread)

# Only the headers: a plugin takes the functions from the program that loads it.
add_library(kt_plugin INTERFACE)
target_include_directories(kt_plugin INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

set(symbol_map ${CMAKE_CURRENT_SOURCE_DIR}/libkt.map)
add_library(kt_shared SHARED ${objects})
target_link_libraries(kt_shared PUBLIC kt_plugin PRIVATE ${components})
target_link_options(kt_shared PRIVATE LINKER:--version-script=${symbol_map},--no-undefined-version)
# clang leaves a sanitizer's runtime to the program.
if(NOT KT_SANITIZE AND NOT KT_FUZZ)
  target_link_options(kt_shared PRIVATE LINKER:--no-undefined)
endif()
set_target_properties(kt_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${abi_version} LINK_DEPENDS ${symbol_map})

# Hidden symbols are still global in an archive, where they could clash with a program's own.
# Once the objects are joined into one, they can be made local.
add_custom_command(OUTPUT libkt.o
  COMMAND ${CMAKE_LINKER} -r -o joined.o ${objects}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden joined.o libkt.o
  BYPRODUCTS joined.o
  DEPENDS ${components} ${objects}
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(kt_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/libkt.o)
target_link_libraries(kt_static INTERFACE kt_plugin ${static_dependencies})

set_target_properties(kt_shared kt_static PROPERTIES
  OUTPUT_NAME kt
  LINKER_LANGUAGE C
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

function(kt_publish_library target public_name)
  add_library(kt::${public_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name})
endfunction()
kt_publish_library(kt_shared kt)
kt_publish_library(kt_static static)
kt_publish_library(kt_plugin plugin)

if(NOT KT_INSTALL_LIBRARY)
  return()
endif()

install(TARGETS kt_shared kt_static kt_plugin EXPORT kt
  LIBRARY COMPONENT library NAMELINK_COMPONENT development
  ARCHIVE COMPONENT development
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/kt TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/kt)
install(EXPORT kt NAMESPACE kt:: FILE kt-config.cmake DESTINATION ${package_dir})
write_basic_package_version_file(kt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kt-config-version.cmake DESTINATION ${package_dir})

# Paths in kt.pc are relative to the file, so they hold under `cmake --install --prefix`.
file(RELATIVE_PATH pc_includedir
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN static_dependencies " " pc_private_libs)
configure_file(kt.pc.in kt.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/kt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
