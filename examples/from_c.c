// The C API: a kernel from text, run in place on a matrix and on its transpose.

#include <cuberef/cuberef.h>

#include <stdio.h>
#include <stdlib.h>

static const char source[] =
    "kernel row_sums(scale: f32, x: Tensor<f32>, out: mut [f32]) {\n"
    "    let row = ABSOLUTE_POS;\n"
    "    if row >= shape(x, 0) { return; }\n"
    "    let mut sum = 0.0;\n"
    "    for i in 0..shape(x, 1) { sum += x[row * stride(x, 0) + i * stride(x, 1)]; }\n"
    "    out[row] = scale * sum;\n"
    "}\n";

static void check(cuberef_status status) {
    if (status == CUBEREF_OK) return;
    fprintf(stderr, "%s\n", cuberef_last_error());
    exit(1);
}

static DLTensor floats(float* data, int ndim, int64_t* shape, int64_t* strides) {
    return (DLTensor){data, {kDLCPU, 0}, ndim, {kDLFloat, 32, 1}, shape, strides, 0};
}

int main(void) {
    cuberef_device* device;
    cuberef_kernel* kernel;
    check(cuberef_device_create(NULL, 0, &device));
    check(cuberef_kernel_parse(source, "row_sums.cube", &kernel));

    float scale = 10, x[2][3] = {{1, 2, 3}, {4, 5, 6}}, rows[2], columns[3];
    const DLTensor as_stored[] = {floats(&scale, 0, NULL, NULL), floats(x[0], 2, (int64_t[]){2, 3}, NULL),
                                  floats(rows, 1, (int64_t[]){2}, NULL)};
    const DLTensor transposed[] = {as_stored[0], floats(x[0], 2, (int64_t[]){3, 2}, (int64_t[]){1, 3}),
                                   floats(columns, 1, (int64_t[]){3}, NULL)};
    const cuberef_dim3 cubes = {1, 1, 1}, dim = {32, 1, 1};
    check(cuberef_launch(device, kernel, cubes, dim, as_stored, 3, NULL));
    check(cuberef_launch(device, kernel, cubes, dim, transposed, 3, NULL));
    cuberef_kernel_free(kernel);
    cuberef_device_free(device);

    printf("rows %g %g, columns %g %g %g\n", rows[0], rows[1], columns[0], columns[1], columns[2]);
    return !(rows[0] == 60 && rows[1] == 150 && columns[0] == 50 && columns[1] == 70 && columns[2] == 90);
}
