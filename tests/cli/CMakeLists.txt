find_package(nlohmann_json REQUIRED)

cuberef_test(cli nlohmann_json::nlohmann_json)
target_compile_definitions(cli_test PRIVATE CUBEREF_COMMAND="$<TARGET_FILE:cuberef_cli>")
add_dependencies(cli_test cuberef_cli)
