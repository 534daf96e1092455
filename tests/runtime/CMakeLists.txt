cuberef_test(runtime)
