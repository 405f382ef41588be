# Build options, and the compiler settings that every target shares.

option(KT_BUILD_COMMANDS "Build and install the commands as well as libkt" ${PROJECT_IS_TOP_LEVEL})
option(KT_INSTALL_LIBRARY "Install libkt and its development files" ${PROJECT_IS_TOP_LEVEL})
option(KT_BUILD_TESTS "Build the unit tests and the programs that other tests drive" OFF)
option(KT_BUILD_BENCH "Build the programs that bench/run drives" OFF)
option(KT_FUZZ "Build the fuzz targets (needs clang)" OFF)
option(KT_WERROR "Treat warnings as errors" OFF)
set(KT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(NOT KT_BUILD_COMMANDS AND (KT_BUILD_TESTS OR KT_BUILD_BENCH OR KT_FUZZ))
  message(FATAL_ERROR "KT_BUILD_TESTS, KT_BUILD_BENCH and KT_FUZZ need KT_BUILD_COMMANDS=ON")
endif()

# These reach the whole build, so a project that includes kt decides them itself.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  endif()
endif()
if(KT_BUILD_COMMANDS OR KT_INSTALL_LIBRARY)
  include(GNUInstallDirs)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# Whatever an including project has chosen. Files reuse their static names, and objcopy cannot hide
# libkt.a's symbols in code that awaits link-time optimisation.
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wundef
  -Wvla -fno-semantic-interposition
  # Messages are cut to fit on purpose.
  $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>)
if(KT_WERROR)
  add_compile_options(-Werror)
endif()
if(KT_SANITIZE)
  add_compile_options(-fsanitize=${KT_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${KT_SANITIZE})
endif()
if(KT_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
  add_link_options(-fsanitize=fuzzer-no-link)
endif()
# A command loads only the libraries that it calls, which keeps its start quick.
add_link_options(LINKER:--as-needed)
