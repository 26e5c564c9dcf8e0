# The sampler's preloaded library, which is built into numawhy; and its disassembler.

add_library(preloaded MODULE ${preloaded_sources})
target_include_directories(preloaded PRIVATE ${PROJECT_SOURCE_DIR})
# Without builtins, or the compiler could turn our calloc into a call of itself.
target_compile_options(preloaded PRIVATE -fvisibility=hidden -fno-builtin -fno-sanitize=all)
target_link_options(preloaded PRIVATE -fno-sanitize=all -s LINKER:-z,now)
target_link_libraries(preloaded PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(preloaded PROPERTIES PREFIX "" SKIP_BUILD_RPATH ON)
set(preloaded_file ${PROJECT_BINARY_DIR}/preloaded.so)
add_dependencies(observe preloaded)
set_source_files_properties(engine/observe/sampler/preload.c PROPERTIES OBJECT_DEPENDS ${preloaded_file}
                            COMPILE_DEFINITIONS PRELOADED_LIBRARY="${preloaded_file}")

# For __cxa_demangle. By this name it needs no C++ compiler.
target_link_libraries(observe PUBLIC :libstdc++.so.6)

if(NUMAWHY_ZYDIS AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  find_path(zydis_headers Zydis/Disassembler.h) # which came with version 4
  find_library(zydis_library Zydis)
  if(zydis_headers AND zydis_library)
    target_compile_definitions(observe PRIVATE HAVE_ZYDIS)
    target_include_directories(observe SYSTEM PRIVATE ${zydis_headers})
    target_link_libraries(observe PUBLIC ${zydis_library})
  else()
    message(STATUS "Zydis 4 is not found: explain will not see which arrays a loop uses")
  endif()
endif()
