# The contestants that scripts/bench sets against numawhy. None of them is a test.
add_executable(bench_peer peer.c)
target_link_libraries(bench_peer PRIVATE commands)
add_executable(bench_read read.c)
target_link_libraries(bench_read PRIVATE commands)
add_executable(bench_step step.c)
target_link_libraries(bench_step PRIVATE commands OpenMP::OpenMP_C)
add_executable(bench_recordings recordings.c)
target_link_libraries(bench_recordings PRIVATE support)
add_executable(bench_triad triad.c)
target_link_libraries(bench_triad PRIVATE commands OpenMP::OpenMP_C)
target_compile_options(bench_triad PRIVATE -O3 -march=native) # as numawhy compiles a kernel
add_executable(bench_sampling sampling.c)
target_link_libraries(bench_sampling PRIVATE commands)
