cuberef_test(io)
