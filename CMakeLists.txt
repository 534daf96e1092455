cmake_minimum_required(VERSION 4.4)
# Ahead of project(), which would make it -O3: that builds slower and runs no faster here.
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of the optimised build")
project(cuberef VERSION 0.1.0 DESCRIPTION "The reference CPU runtime for GPU kernels" LANGUAGES C CXX)

option(CUBEREF_JIT "Build the LLVM engine" ON)
option(CUBEREF_CLI "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(CUBEREF_DEVELOPER "Build the tests, examples and benchmark" ${PROJECT_IS_TOP_LEVEL})
option(CUBEREF_HARNESSES "Link the libFuzzer harnesses, as the preset fuzz does" OFF)
option(CUBEREF_WERROR "Treat warnings as errors" ${PROJECT_IS_TOP_LEVEL})

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "cuberef needs GCC 16 or Clang 22, and this is GCC ${CMAKE_CXX_COMPILER_VERSION}. Name another in CXX.")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# There are no modules, and looking for them would preprocess each file twice.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_program(CUBEREF_CCACHE ccache)
if(CUBEREF_CCACHE AND PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CUBEREF_CCACHE})
endif()

if(NOT PROJECT_IS_TOP_LEVEL)
  # The host's flags must not change a bit, nor its lack of a build type make every launch slow.
  add_compile_options(-fno-fast-math $<$<CONFIG:>:-O2>)
endif()
# Contraction would fuse a * b + c on some CPUs and not on others.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wno-missing-field-initializers
                    $<$<BOOL:${CUBEREF_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC reports these inside its own standard library and intrinsics headers.
  add_compile_options(-Wno-maybe-uninitialized -Wno-psabi)
endif()

# So a copy of the command first looks for libcuberef.so beside itself.
set(CMAKE_BUILD_RPATH $ORIGIN)
set(CMAKE_LINK_DEPENDS_NO_SHARED ON)

enable_testing()
add_subdirectory(src)
add_subdirectory(fuzz)
include(cmake/install.cmake)

if(PROJECT_IS_TOP_LEVEL)
  # `./dev run FILE.cpp` writes this source, which includes that file.
  set_source_files_properties(${PROJECT_BINARY_DIR}/user_program.cpp PROPERTIES GENERATED ON)
  add_executable(user_program EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/user_program.cpp)
  target_compile_options(user_program PRIVATE -Wno-error)
  target_link_libraries(user_program PRIVATE cuberef::cuberef $<TARGET_NAME_IF_EXISTS:cuberef::fuzzing>)
endif()

if(CUBEREF_DEVELOPER)
  add_subdirectory(bench)
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
