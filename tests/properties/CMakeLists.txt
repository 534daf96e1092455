find_package(rapidcheck REQUIRED)
cuberef_test(properties rapidcheck)
set_source_files_properties(evaluator.cpp meaning.cpp PROPERTIES COMPILE_OPTIONS -O1)
# RapidCheck's headers use std::aligned_storage, which C++23 deprecates.
target_compile_options(properties_test PRIVATE -Wno-deprecated-declarations)
