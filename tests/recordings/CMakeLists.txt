cuberef_test(recordings)
