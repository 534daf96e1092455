cuberef_test(gpu)
