# The Debian packages that `cpack` builds, one for each install component.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_CONTACT "The kt maintainers <kt@packages.invalid>" CACHE STRING
  "The Maintainer of the Debian packages")
set(CPACK_DEBIAN_PACKAGE_RELEASE 1 CACHE STRING "The revision of the Debian packages")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "")
set(CPACK_STRIP_FILES ON)
set(CPACK_KT_STRIP ${CMAKE_STRIP})
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/arrange.cmake)

set(CPACK_COMPONENTS_ALL library development commands)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_SOURCE kt)

# The functions that kt calls are older than the behaviour that it needs.
set(librdkafka "librdkafka1 (>= 2.0.2)")

get_target_property(abi_version kt_shared SOVERSION)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libkt${abi_version})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS ${librdkafka})
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/library/triggers)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "Kafka producer library with the Java client's contract
libkt chooses the same partition for a key as Apache Kafka's Java producer,
calls interceptors in the same way and reads the same properties.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libkt-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SHLIBDEPS OFF)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "libkt${abi_version} (= ${PROJECT_VERSION}-${CPACK_DEBIAN_PACKAGE_RELEASE})")
# Only a user of libkt.a needs these.
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS "libisal-dev, libjansson-dev, liblz4-dev, \
librdkafka-dev, libsnappy-dev, libssl-dev, libzookeeper-mt-dev, libzstd-dev, zlib1g-dev")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "Kafka producer library (development files)
The headers, static library, pkg-config file and CMake package for programs
that use libkt, and for plugins of libkt and kt-agent.")

set(CPACK_DEBIAN_COMMANDS_PACKAGE_NAME kt)
set(CPACK_DEBIAN_COMMANDS_PACKAGE_SECTION net)
# dpkg-shlibdeps cannot see libcurl, which the agent loads on demand, or the time zones.
set(CPACK_DEBIAN_COMMANDS_PACKAGE_DEPENDS "libcurl4 (>= 7.66), ${librdkafka}, tzdata")
set(CPACK_DEBIAN_COMMANDS_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_COMMANDS_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_COMMANDS_PACKAGE_CONTROL_EXTRA
  PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/commands/)
set(CPACK_DEBIAN_COMMANDS_DESCRIPTION "Kafka tools, broker and Flume agent without a JVM
Console tools with the flags of Apache Kafka's own, a durable single-node
broker, and an agent that runs Apache Flume's configuration files.
The broker's and the agent's services are installed but not enabled.")

set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
