cuberef_test(dsl)

add_test(NAME Dsl.MisuseFailsToCompile
         COMMAND ${CMAKE_COMMAND} -D compiler=${CMAKE_CXX_COMPILER} -D compiler_id=${CMAKE_CXX_COMPILER_ID}
                 -D include=${PROJECT_SOURCE_DIR}/include
                 -D source=${CMAKE_CURRENT_SOURCE_DIR}/misuse/cases.txt -P ${CMAKE_CURRENT_SOURCE_DIR}/misuse/check.cmake)
