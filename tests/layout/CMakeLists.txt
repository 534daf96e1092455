cuberef_test(layout)

add_test(NAME Layout.MisuseFailsToCompile
         COMMAND ${CMAKE_COMMAND} -D compiler=${CMAKE_CXX_COMPILER} -D compiler_id=${CMAKE_CXX_COMPILER_ID}
                 -D include=${PROJECT_SOURCE_DIR}/include -D source=${CMAKE_CURRENT_SOURCE_DIR}/misuse.txt
                 -P ${PROJECT_SOURCE_DIR}/tests/dsl/misuse/check.cmake)
