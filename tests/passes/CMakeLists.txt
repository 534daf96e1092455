cuberef_test(passes)
