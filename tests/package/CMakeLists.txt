# `run` builds these from outside the tree. Here they use the tree's own library.
add_executable(each_engine each_engine.cpp)
target_compile_options(each_engine PRIVATE -O0)
target_link_libraries(each_engine PRIVATE cuberef::cuberef)
add_test(NAME Package.RunsOnEachEngine COMMAND each_engine interp $<$<BOOL:${CUBEREF_JIT}>:jit> COMMAND_EXPAND_LISTS)

if(CUBEREF_JIT)
  find_package(LLVM CONFIG REQUIRED)
  add_executable(beside_llvm beside_llvm.cpp)
  target_compile_options(beside_llvm PRIVATE -O0)
  target_include_directories(beside_llvm SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
  target_link_libraries(beside_llvm PRIVATE cuberef::cuberef LLVM)
  add_test(NAME Package.RunsBesideASharedLlvm COMMAND beside_llvm)
endif()
