# Build options, and the compiler settings that every target shares.

option(KT_BUILD_TESTS "Build the unit tests and the programs that other tests drive" OFF)
option(KT_BUILD_BENCH "Build the programs that bench/run drives" OFF)
option(KT_FUZZ "Build the fuzz targets (needs clang)" OFF)
option(KT_WERROR "Treat warnings as errors" OFF)
set(KT_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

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
