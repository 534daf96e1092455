cuberef_test(check)
