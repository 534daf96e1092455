#include <cuberef/cuberef.h>

#include <stdio.h>

float third_element_after_c_snippet(void) {
#include "c-api_1.inc"
    cuberef_kernel_free(kernel);
    cuberef_device_free(device);
    return x[2];
}
