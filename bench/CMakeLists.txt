find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenCL REQUIRED)

# A program of its own, since each OpenCL runtime brings an LLVM that would clash with the JIT's.
add_executable(opencl_runner opencl_runner.cpp)
target_link_libraries(opencl_runner PRIVATE OpenCL::OpenCL)

add_executable(cuberef_bench main.cpp compare.cpp engine.cpp measure.cpp peer.cpp report.cpp targets.cpp)
target_compile_definitions(cuberef_bench PRIVATE CUBEREF_BENCH_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels"
                                                 CUBEREF_OPENCL_RUNNER="$<TARGET_FILE:opencl_runner>")
target_link_libraries(cuberef_bench PRIVATE cuberef_internal CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(cuberef_bench opencl_runner)

# These only read flags and print, and their libraries are slow to optimise.
set_source_files_properties(main.cpp report.cpp opencl_runner.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(fuzz)
