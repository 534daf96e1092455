# Each example checks its own result, and runs from the top of the source tree.
file(GLOB examples CONFIGURE_DEPENDS *.cpp *.c)
foreach(source IN LISTS examples)
  cmake_path(GET source STEM name)
  cmake_path(GET source EXTENSION extension)
  add_executable(example_${name} ${source})
  # They only record kernels, which takes longer to optimise than to run.
  target_compile_options(example_${name} PRIVATE -O0)
  target_link_libraries(example_${name} PRIVATE $<IF:$<STREQUAL:${extension},.c>,cuberef::c,cuberef::cuberef>)
  add_test(NAME Example.${name} COMMAND example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()
