# libFuzzer's own archive, so that a target needs neither clang nor an instrumented library.
find_library(CUBEREF_LIBFUZZER clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} HINTS /usr/lib/llvm-22/lib/clang/22/lib/linux)

if(CUBEREF_LIBFUZZER OR CUBEREF_DEVELOPER)
  add_library(cuberef_fuzzing INTERFACE)
  add_library(cuberef::fuzzing ALIAS cuberef_fuzzing)
  target_link_libraries(cuberef_fuzzing INTERFACE cuberef::cuberef ${CUBEREF_LIBFUZZER})
endif()

if(NOT CUBEREF_DEVELOPER AND NOT CUBEREF_HARNESSES)
  return()
endif()

if(CUBEREF_HARNESSES)
  set(src ${PROJECT_SOURCE_DIR}/src)
  # No harness aims at these, so they come from the preset `release` and are not compiled again.
  get_target_property(sources cuberef SOURCES)
  set(aside "/src/(check|diff|dsl|gpu)/|/src/generate/(backends|campaign|cases|shrink)")
  set(borrowed ${sources})
  list(FILTER sources EXCLUDE REGEX ${aside})
  list(FILTER borrowed INCLUDE REGEX ${aside})
  list(TRANSFORM borrowed REPLACE "^.*/src/(.*)$" "${PROJECT_SOURCE_DIR}/build/src/CMakeFiles/cuberef.dir/\\1.o")
  set_target_properties(cuberef PROPERTIES SOURCES "${sources};${borrowed}")
  # These headers are over half the cost of compiling a file.
  target_precompile_headers(cuberef PRIVATE <algorithm> <cmath> <filesystem> <map> <set> <fmt/format.h>
                            ${src}/passes/rewriter.hpp)
  target_precompile_headers(cuberef_jit PRIVATE ${src}/jit/gang.hpp)
  # Only the readers compare their input with words that libFuzzer could learn.
  list(FILTER sources INCLUDE REGEX "/src/(io|text)/")
  set_source_files_properties(${sources} TARGET_DIRECTORY cuberef PROPERTIES COMPILE_OPTIONS -fsanitize-coverage=trace-cmp)
endif()

# Outside the preset `fuzz` the harnesses are only compiled, which keeps them in step with the library.
add_library(harness_support OBJECT support/entry.cpp support/explicit_guards.cpp support/generated.cpp)
target_include_directories(harness_support PUBLIC . ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(harness_support PUBLIC cuberef_internal)
file(GLOB harnesses CONFIGURE_DEPENDS *.cpp)
foreach(source IN LISTS harnesses)
  cmake_path(GET source STEM name)
  if(CUBEREF_HARNESSES)
    add_executable(fuzz_${name} ${source})
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${name} OBJECT ${source})
    target_compile_options(fuzz_${name} PRIVATE -O0)
  endif()
  target_link_libraries(fuzz_${name} PRIVATE harness_support)
endforeach()

if(CUBEREF_DEVELOPER)
  add_executable(fuzz_example example/unpack.cpp)
  target_link_libraries(fuzz_example PRIVATE cuberef::fuzzing)
  # It aborts at the fault, which CTest would count as a failure if the shell did not stand between.
  add_test(NAME Example.input_fuzzing WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND sh -c [["$0" -seed=1 -runs=2000000 -artifact_prefix="$1/"; true]] $<TARGET_FILE:fuzz_example>
                   ${CMAKE_CURRENT_BINARY_DIR})
  set_tests_properties(Example.input_fuzzing PROPERTIES PASS_REGULAR_EXPRESSION "unpack.cube:19:.*these inputs are in")
endif()
