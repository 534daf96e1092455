cmake_minimum_required(VERSION 4.4)
project(fetches_cuberef LANGUAGES CXX)

include(FetchContent)
FetchContent_Declare(cuberef GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(cuberef)

add_executable(each_engine ../each_engine.cpp)
target_link_libraries(each_engine PRIVATE cuberef::cuberef)
