# Every library comes from the distribution.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(OpenSSL REQUIRED)
pkg_check_modules(rdkafka REQUIRED IMPORTED_TARGET rdkafka>=2.0.2)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(kt_codecs REQUIRED IMPORTED_TARGET libisal liblz4 libzstd snappy zlib)

# The ZooKeeper client ships no pkg-config file. THREADED declares its synchronous calls.
find_path(ZOOKEEPER_INCLUDE_DIR zookeeper/zookeeper.h REQUIRED)
find_library(ZOOKEEPER_LIBRARY zookeeper_mt REQUIRED)
add_library(ZooKeeper::client UNKNOWN IMPORTED)
set_target_properties(ZooKeeper::client PROPERTIES
  IMPORTED_LOCATION ${ZOOKEEPER_LIBRARY}
  INTERFACE_INCLUDE_DIRECTORIES ${ZOOKEEPER_INCLUDE_DIR}
  INTERFACE_COMPILE_DEFINITIONS THREADED)

if(KT_BUILD_COMMANDS)
  find_package(BZip2 REQUIRED)
  pkg_check_modules(curl REQUIRED libcurl>=7.66) # only its headers: the agent loads it on demand
  pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
  pkg_check_modules(expat REQUIRED IMPORTED_TARGET expat)
  pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET libpcre2-8)
  pkg_check_modules(libevent REQUIRED IMPORTED_TARGET libevent_core>=2.1)
endif()
if(KT_BUILD_TESTS)
  pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
endif()
