find_package(rapidcheck REQUIRED)
cuberef_test(properties rapidcheck)
set_source_files_properties(evaluator.cpp meaning.cpp PROPERTIES COMPILE_OPTIONS -O1)
