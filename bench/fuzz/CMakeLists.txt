# The tests use some of the faults too.
add_library(planted_faults STATIC planted_faults.cpp)
target_include_directories(planted_faults PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(planted_faults PRIVATE -O1)
target_link_libraries(planted_faults PUBLIC cuberef_internal)

add_executable(fuzz_bench main.cpp)
target_compile_definitions(fuzz_bench PRIVATE CUBEREF_COMMAND="$<TARGET_FILE:cuberef_cli>")
target_link_libraries(fuzz_bench PRIVATE planted_faults)
add_dependencies(fuzz_bench cuberef_cli)
