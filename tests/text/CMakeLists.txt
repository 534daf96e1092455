cuberef_test(text)
