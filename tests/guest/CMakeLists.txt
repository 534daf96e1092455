find_package(TBB REQUIRED)
cuberef_test(guest TBB::tbb)

if(CUBEREF_JIT)
  # The library's LLVM is out of reach, so this links the JIT's objects to another.
  find_package(LLVM CONFIG REQUIRED)
  add_subdirectory(llvm_errors)
endif()
