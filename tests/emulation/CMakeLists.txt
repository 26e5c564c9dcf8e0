# The GPU's code once more, for an emulation of CUDA on the CPU. None of this is installed.
add_library(emulation SHARED blocks.cpp copies.cpp memory.cpp queues.cpp runtime.cpp threads.cpp)
target_include_directories(emulation PUBLIC . ${PROJECT_SOURCE_DIR})
target_compile_features(emulation PUBLIC cxx_std_17)

add_library(emulated_kernels OBJECT ${cuda_sources})
set_source_files_properties(${cuda_sources} PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -xc++)
target_compile_definitions(emulated_kernels PRIVATE "CUDA_BUILD=\"emulated, for tests\"")
target_link_libraries(emulated_kernels PUBLIC emulation ${CMAKE_DL_LIBS})

# Stand-ins for NVIDIA's libraries, which a test finds through LD_LIBRARY_PATH.
add_library(cublas MODULE cublas.cpp)
add_library(nvidia-ml MODULE nvml.cpp)
target_link_libraries(cublas PRIVATE emulation)
target_link_libraries(nvidia-ml PRIVATE emulation)
set_target_properties(cublas PROPERTIES SUFFIX .so.99 LIBRARY_OUTPUT_DIRECTORY nvidia)
set_target_properties(nvidia-ml PROPERTIES SUFFIX .so.1 LIBRARY_OUTPUT_DIRECTORY nvidia)

add_executable(numawhy-emulated ../../tui/main.c)
target_link_libraries(numawhy-emulated PRIVATE commands emulated_kernels)
set_target_properties(numawhy-emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)

# Programs that test the emulation itself.
add_executable(stray_kernels strays.cpp)
add_executable(emulation_promises promises.cpp)
foreach(program stray_kernels emulation_promises)
  target_link_libraries(${program} PRIVATE emulation)
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ..)
endforeach()
