pkg_check_modules(testing REQUIRED IMPORTED_TARGET cmocka vterm libseccomp)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(support STATIC ${support_sources})
target_include_directories(support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(support PUBLIC commands PkgConfig::testing util)
target_compile_definitions(support PUBLIC SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")

# Programs that tests start. They are found on the PATH, here and in the guest.
file(GLOB tool_sources CONFIGURE_DEPENDS tools/*.c)
foreach(source IN LISTS tool_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  list(APPEND guest_programs --with $<TARGET_FILE:${name}>)
  # A sanitizer's own threads and memory would change what the doctor sees of them.
  target_compile_options(${name} PRIVATE -fno-sanitize=all)
  target_link_options(${name} PRIVATE -fno-sanitize=all)
endforeach()
find_package(OpenMP REQUIRED)
target_link_libraries(forbid PRIVATE PkgConfig::testing)
target_link_libraries(omp_victim PRIVATE OpenMP::OpenMP_C)
target_link_libraries(omp_places PRIVATE OpenMP::OpenMP_C)
target_link_libraries(victim PRIVATE m Threads::Threads)
target_sources(victim PRIVATE ../engine/base/basics.c ../engine/base/idset.c ../engine/base/text.c)
add_library(triad MODULE ../examples/triad.c)
add_library(fortran_declaration OBJECT ../examples/fortran/kernel.c)
foreach(kernel triad fortran_declaration)
  target_include_directories(${kernel} PRIVATE ../include)
endforeach()
set_target_properties(triad PROPERTIES PREFIX "")
list(APPEND guest_programs --with $<TARGET_FILE:triad>)
add_library(wrong_blas MODULE fixtures/wrong_blas.c)
set(environment "PATH=${PROJECT_BINARY_DIR}:${CMAKE_CURRENT_BINARY_DIR}:$ENV{PATH}"
                "WRONG_BLAS=$<TARGET_FILE:wrong_blas>" LANG=C.UTF-8 LC_ALL=C.UTF-8
                XDG_CACHE_HOME=/dev/null) # no test may depend on the user's profile, or replace it

if(NOT NUMAWHY_SANITIZE)
  list(APPEND environment NUMAWHY_OPTIMISED=1)
endif()

# ThreadSanitizer cannot follow the emulation's fibers.
if(NOT NUMAWHY_SANITIZE MATCHES thread)
  enable_language(CXX)
  add_subdirectory(emulation)
  set(gpu_tests gpu/*.c)
endif()

add_subdirectory(programs)
set(guest_four_explain_options --with $<TARGET_FILE:memory> --with ${CMAKE_CURRENT_SOURCE_DIR}/programs/memory.c)

# numawhy with one more workload: the file of docs/architecture.md, and its line in the list.
set(page ${PROJECT_SOURCE_DIR}/docs/architecture.md)
set(list ${PROJECT_SOURCE_DIR}/engine/workloads/list.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page} ${list})
file(READ ${page} page)
file(READ ${list} list)
string(REGEX REPLACE ".*```c\n(// engine/workloads/stride/[^`]*)```.*" "\\1" example "${page}")
string(REGEX MATCH "LIST\\(stride_workload\\);" line "${page}")
string(REGEX REPLACE "}\n$" "${line}}\n" list "${list}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/stride.c CONTENT "${example}")
file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/list.c CONTENT "${list}")
add_executable(numawhy-example ../tui/main.c ${CMAKE_CURRENT_BINARY_DIR}/stride.c ${CMAKE_CURRENT_BINARY_DIR}/list.c)
target_link_libraries(numawhy-example PRIVATE commands)

# numawhy-mpi twice more: with the other MPI library, and with emulated GPUs.
pkg_check_modules(mpich IMPORTED_TARGET mpich)
if(mpich_FOUND)
  add_executable(numawhy-mpich ../mpi/main.c)
  target_link_libraries(numawhy-mpich PRIVATE commands PkgConfig::mpich)
endif()
if(TARGET numawhy-mpi AND TARGET emulated_kernels)
  add_executable(numawhy-mpi-emulated ../mpi/main.c)
  target_link_libraries(numawhy-mpi-emulated PRIVATE commands emulated_kernels MPI::MPI_C)
endif()

find_path(terminfo x/xterm-256color PATHS /lib/terminfo /usr/share/terminfo)
set(guest_slurm_jobs_options --no-cpusets --with ${terminfo})
set(guest_four_steering_options --with $<TARGET_FILE:tunable> --with ${terminfo})
set(guest_four_monitor_options --with ${terminfo})
set(guest_two_tune_options --with $<TARGET_FILE:tunable>)
set(guest_slurm_tune_options --with $<TARGET_FILE:tunable>)
file(GLOB pages CONFIGURE_DEPENDS ../README.md ../docs/*.md)
foreach(page IN LISTS pages)
  list(APPEND guest_slurm_docs_options --with ${page})
endforeach()
# Debian's Open MPI, and Slurm's side of PMIx, load these when they start.
set(libraries /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
if(TARGET numawhy-mpi AND EXISTS ${libraries}/openmpi/lib/openmpi3 AND EXISTS ${libraries}/pmix2/lib)
  list(APPEND guest_slurm_docs_options --with $<TARGET_FILE:numawhy-mpi> --with /usr/share/openmpi
       --with ${libraries}/openmpi/lib/openmpi3 --with ${libraries}/pmix2/lib)
  list(APPEND guest_two_tune_options --with mpirun.openmpi --with /usr/share/openmpi --with /etc/openmpi
       --with ${libraries}/openmpi/lib/openmpi3 --with ${libraries}/pmix2/lib)
endif()

add_library(guest_only OBJECT fixtures/guest_only.c)

# Each file is a test program, and its directory is its label.
file(GLOB test_sources CONFIGURE_DEPENDS unit/*.c engine/*.c program/*.c live/*.c guest/*.c ${gpu_tests})
foreach(source IN LISTS test_sources)
  string(REGEX MATCH "([a-z]+)/([a-z_]+)\\.c$" matched ${source})
  set(label ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_1}_${CMAKE_MATCH_2})
  if(label STREQUAL "guest" AND NUMAWHY_SANITIZE)
    continue()
  endif()
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE support)
  if(NOT label STREQUAL "guest")
    add_test(NAME ${name} COMMAND ${name})
  else()
    target_link_libraries(${name} PRIVATE guest_only)
    # A guest test's name begins with the shape of its machine, or with "slurm".
    string(REGEX MATCH "^[a-z]+" shape ${CMAKE_MATCH_2})
    set(emulator numa-guest --shape ${shape} ${${name}_options})
    if(shape STREQUAL slurm)
      set(emulator slurm-guest ${${name}_options})
    endif()
    add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/scripts/${emulator}
             --timeout 1800 --with $<TARGET_FILE:numawhy> --with $<TARGET_FILE:${name}>
             --with numactl ${guest_programs} ${name})
  endif()
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 3600 ENVIRONMENT "${environment}")
  # Of a program that was started in the background, whose status no one reads.
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Sanitizer: |: runtime error: ")
  if(label STREQUAL gpu)
    target_link_libraries(${name} PRIVATE emulated_kernels)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${CMAKE_CURRENT_BINARY_DIR}/emulation/nvidia)
  endif()
  # `scripts/test tsan` runs none of these.
  if(label STREQUAL unit AND NUMAWHY_SANITIZE MATCHES thread)
    set_target_properties(${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  # The doctor would take another test's pinned threads for its job's neighbours.
  if(label STREQUAL live)
    set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
  endif()
  if(label STREQUAL "guest" AND NOT DEFINED ENV{CI})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

if(NUMAWHY_SANITIZE) # see support/unmeasured.c
  target_link_options(engine_contract PRIVATE LINKER:--wrap=huge_share_at,--undefined=__wrap_huge_share_at)
endif()

# The barrier and the schedules once more, across real borders.
if(NOT NUMAWHY_SANITIZE)
  add_test(NAME guest_eight_schedules COMMAND ${PROJECT_SOURCE_DIR}/scripts/numa-guest --shape eight
           --timeout 1800 --with $<TARGET_FILE:engine_schedules> engine_schedules)
  set_tests_properties(guest_eight_schedules PROPERTIES LABELS guest TIMEOUT 3600)
  if(NOT DEFINED ENV{CI})
    set_tests_properties(guest_eight_schedules PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endif()

# The AVX-512 kernels once more, compiled for any CPU, so that their shapes are always tested.
add_library(wide_kernels OBJECT ../kernels/avx512/f64.c ../kernels/avx512/f32.c)
target_link_libraries(wide_kernels PRIVATE kernels)
target_compile_definitions(wide_kernels PRIVATE avx512_f64=wide_f64 avx512_f32=wide_f32)
target_compile_options(wide_kernels PRIVATE -Wno-psabi -O1)
add_executable(check_kernels kernels/check.c)
target_link_libraries(check_kernels PRIVATE kernels wide_kernels)
target_compile_definitions(check_kernels PRIVATE WIDE_KERNELS)
add_test(NAME kernels COMMAND check_kernels)
set_tests_properties(kernels PROPERTIES LABELS unit)
if(NUMAWHY_SANITIZE MATCHES thread)
  set_target_properties(check_kernels wide_kernels PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
if(NOT NUMAWHY_SANITIZE)
  add_test(NAME packaging COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging/check ${PROJECT_BINARY_DIR})
  add_test(NAME kernels_aarch64 COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/kernels/aarch64 check_kernels_aarch64)
  if(NOT DEFINED ENV{CI})
    set_tests_properties(kernels_aarch64 PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endif()

# `scripts/test` leaves these out. They begin first, so that none is left running alone at the end.
get_directory_property(slow TESTS)
list(FILTER slow INCLUDE REGEX "^guest_|docs|packaging|aarch64|monkey|healthy|live_explain")
list(REMOVE_ITEM slow guest_four_defaults)
set_property(TEST ${slow} APPEND PROPERTY LABELS slow)
set_property(TEST ${slow} program_ranks program_teaching PROPERTY COST 100)

if(NOT NUMAWHY_SANITIZE)
  add_executable(capture captures/capture.c)
  target_link_libraries(capture PRIVATE support)
  add_subdirectory(bench)
endif()
