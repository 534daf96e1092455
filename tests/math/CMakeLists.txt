find_package(PkgConfig REQUIRED)
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)

add_library(math_support STATIC support/columns.cpp support/reference.cpp support/samples.cpp)
target_include_directories(math_support PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(math_support PUBLIC cuberef_internal PRIVATE PkgConfig::MPFR)

cuberef_test(math math_support)

add_executable(math_sweep sweep/math_sweep.cpp sweep/estimates.cpp sweep/every_input.cpp)
# It runs where it is built, and is only quick in that CPU's vectors.
target_compile_options(math_sweep PRIVATE -O3 -march=native -fno-trapping-math -fopenmp-simd)
set_source_files_properties(sweep/estimates.cpp PROPERTIES COMPILE_OPTIONS -ffast-math)
target_link_libraries(math_sweep PRIVATE math_support)
