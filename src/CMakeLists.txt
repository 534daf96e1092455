find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(XSIMD REQUIRED IMPORTED_TARGET xsimd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.cpp text/*.cpp io/*.cpp dsl/*.cpp passes/*.cpp interp/*.cpp
     check/*.cpp gpu/*.cpp runtime/*.cpp diff/*.cpp generate/*.cpp)
# Shared, because only so can it keep its LLVM apart from any other in the process.
add_library(cuberef SHARED ${sources})
add_library(cuberef::cuberef ALIAS cuberef)
# The public headers ask no more of a host than C++20.
target_compile_features(cuberef INTERFACE cxx_std_20)
target_include_directories(cuberef PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cuberef PRIVATE fmt::fmt TBB::tbb PkgConfig::HWY PkgConfig::SLEEF ${CMAKE_DL_LIBS} PkgConfig::XSIMD)
# Worker threads outlive the last device, so the code that they run is never unloaded.
target_link_options(cuberef PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                    LINKER:-Bsymbolic-functions,--gc-sections,--as-needed,-z,nodelete)
set_target_properties(
  cuberef PROPERTIES SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} DEFINE_SYMBOL ""
                     LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(diff/graders_avx2.cpp PROPERTIES COMPILE_OPTIONS -mavx2)
endif()

# For the command, tests and benchmark, which reach past the public headers.
add_library(cuberef_internal INTERFACE)
target_include_directories(cuberef_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cuberef_internal INTERFACE cuberef fmt::fmt)

if(CUBEREF_JIT)
  add_subdirectory(jit)
else()
  target_sources(cuberef PRIVATE jit/absent.cpp)
endif()
add_subdirectory(capi)
if(CUBEREF_CLI OR CUBEREF_DEVELOPER)
  add_subdirectory(cli)
endif()
