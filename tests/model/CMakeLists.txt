cuberef_test(model)
