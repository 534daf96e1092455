cuberef_test(kernels)
