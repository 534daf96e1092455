find_package(fmt REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(HWY REQUIRED IMPORTED_TARGET libhwy)
pkg_check_modules(SLEEF REQUIRED IMPORTED_TARGET sleef)
pkg_check_modules(XSIMD REQUIRED IMPORTED_TARGET xsimd)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS ir/*.cpp text/*.cpp io/*.cpp dsl/*.cpp passes/*.cpp interp/*.cpp
     check/*.cpp gpu/*.cpp runtime/*.cpp diff/*.cpp generate/*.cpp)
add_library(cuberef STATIC ${sources})
add_library(cuberef::cuberef ALIAS cuberef)
target_compile_features(cuberef PUBLIC cxx_std_20)
target_include_directories(cuberef PUBLIC ${PROJECT_SOURCE_DIR}/include PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(cuberef PRIVATE fmt::fmt TBB::tbb PkgConfig::HWY PkgConfig::SLEEF PkgConfig::XSIMD)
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
add_subdirectory(cli)
