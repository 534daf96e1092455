find_path(CUBEREF_DLPACK_INCLUDE dlpack/dlpack.h REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(cuberef_c SHARED ${sources})
add_library(cuberef::c ALIAS cuberef_c)
target_include_directories(cuberef_c PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${CUBEREF_DLPACK_INCLUDE}>")
target_link_libraries(cuberef_c PRIVATE cuberef_internal)
target_compile_definitions(cuberef_c PRIVATE CUBEREF_VERSION="${PROJECT_VERSION}")
target_link_options(cuberef_c PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(
  cuberef_c PROPERTIES OUTPUT_NAME cuberef_c SOVERSION ${PROJECT_VERSION_MAJOR}
                       LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
