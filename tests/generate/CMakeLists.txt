cuberef_test(generate)
