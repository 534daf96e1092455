# The tests use some of the faults too.
add_library(planted_faults STATIC planted_faults.cpp)
target_include_directories(planted_faults PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(planted_faults PRIVATE -O1)
target_link_libraries(planted_faults PUBLIC cuberef_internal)

add_executable(input_fuzzing input_fuzzing.cpp)
target_link_libraries(input_fuzzing PRIVATE cuberef::fuzzing)

add_executable(fuzz_bench main.cpp)
target_compile_definitions(
  fuzz_bench PRIVATE CUBEREF_COMMAND="$<TARGET_FILE:cuberef_cli>" CUBEREF_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                     CUBEREF_INPUT_FUZZING="$<TARGET_FILE:input_fuzzing>")
target_link_libraries(fuzz_bench PRIVATE planted_faults)
add_dependencies(fuzz_bench cuberef_cli input_fuzzing)
