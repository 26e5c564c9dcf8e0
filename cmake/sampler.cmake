# The sampler's preloaded library, which is built into numawhy; and its disassembler.

add_library(preloaded MODULE ${preloaded_sources})
target_include_directories(preloaded PRIVATE ${PROJECT_SOURCE_DIR})
# Without builtins, or the compiler could turn our calloc into a call of itself.
target_compile_options(preloaded PRIVATE -fvisibility=hidden -fno-builtin -fno-sanitize=all)
target_link_options(preloaded PRIVATE -fno-sanitize=all -s LINKER:-z,now)
target_link_libraries(preloaded PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(preloaded PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
set(preloaded_file ${PROJECT_BINARY_DIR}/preloaded.so)
# Some compilers add an RPATH. The user's program must not look for its C library there.
add_custom_command(TARGET preloaded POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -Dfile=${preloaded_file} -P ${CMAKE_CURRENT_LIST_DIR}/remove_rpath.cmake)
add_dependencies(observe preloaded)
set_source_files_properties(engine/observe/sampler/preload.c PROPERTIES OBJECT_DEPENDS ${preloaded_file}
                            COMPILE_DEFINITIONS PRELOADED_LIBRARY="${preloaded_file}")

# By this name libstdc++ needs no C++ compiler.
set(NUMAWHY_DEMANGLER :libstdc++.so.6 CACHE STRING "The library that has __cxa_demangle")
target_link_libraries(observe PUBLIC ${NUMAWHY_DEMANGLER})

if(NUMAWHY_ZYDIS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_path(zydis_headers Zydis/Disassembler.h) # which came with version 4
  find_library(zydis_library Zydis)
endif()
if(NUMAWHY_ZYDIS AND zydis_headers AND zydis_library)
  target_compile_definitions(observe PRIVATE HAVE_ZYDIS)
  target_include_directories(observe SYSTEM PRIVATE ${zydis_headers})
  target_link_libraries(observe PUBLIC ${zydis_library})
else()
  message(STATUS "Building without Zydis 4 (for x86-64): explain will not see which arrays a loop uses")
endif()
