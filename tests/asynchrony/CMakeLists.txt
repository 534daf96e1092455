cuberef_test(asynchrony)
