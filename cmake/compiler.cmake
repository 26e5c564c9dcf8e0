# No -march=native: a binary that is built on a login node must run on every compute node.
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.21)
  set(CMAKE_C_STANDARD 17)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
# Records are initialised in part, on purpose, and texts are cut to fit.
set(host_options -Wall -Wextra -Wconversion -Wshadow -Wno-missing-field-initializers
                 $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation> -fopenmp-simd -fno-math-errno
                 $<$<BOOL:${NUMAWHY_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${host_options}>")
if(NUMAWHY_SANITIZE)
  add_compile_options(-fsanitize=${NUMAWHY_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -O1)
  add_link_options(-fsanitize=${NUMAWHY_SANITIZE})
endif()
