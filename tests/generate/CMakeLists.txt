cuberef_test(generate planted_faults)
