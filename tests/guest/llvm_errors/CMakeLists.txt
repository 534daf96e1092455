cuberef_test(llvm_errors cuberef_jit LLVM)
target_include_directories(llvm_errors_test SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
