cuberef_test(diff)
