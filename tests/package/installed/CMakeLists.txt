cmake_minimum_required(VERSION 4.4)
project(uses_installed_cuberef LANGUAGES C CXX)

find_package(cuberef 0.1 REQUIRED)

add_executable(each_engine ../each_engine.cpp)
target_link_libraries(each_engine PRIVATE cuberef::cuberef)
add_executable(from_c ../../../examples/from_c.c)
target_link_libraries(from_c PRIVATE cuberef::c)
