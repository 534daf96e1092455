cuberef_test(jit)
