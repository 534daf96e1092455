find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cuberef_cli ${sources})
target_link_libraries(cuberef_cli PRIVATE cuberef_internal CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(cuberef_cli PRIVATE CUBEREF_VERSION="${PROJECT_VERSION}")
set_target_properties(cuberef_cli PROPERTIES OUTPUT_NAME cuberef RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# These are mostly templates of their libraries, which take far longer to optimise than to run.
list(FILTER sources INCLUDE REGEX "(command|differences|findings|fuzz_[a-z]+|main)\\.cpp$")
set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -O0)
