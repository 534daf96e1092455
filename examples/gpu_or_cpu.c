// A tool with one kernel, which runs on an NVIDIA GPU if there is one, and otherwise on the CPU. It counts
// the lines of a file, by default this one.

#include <cuberef/cuberef.h>

#include <stdio.h>
#include <stdlib.h>

static const char source[] = "kernel count_lines(text: [u8], lines: mut [u64]) {\n"
                             "    let found = plane_sum((text[ABSOLUTE_POS] == 10) as u64);\n"
                             "    if plane_elect() { atomic_add(lines[0], found); }\n"
                             "}\n";

static void check(cuberef_status status) {
    if (status == CUBEREF_OK) return;
    fprintf(stderr, "%s\n", cuberef_last_error());
    exit(1);
}

static cuberef_device* best_device(void) {
    cuberef_device* device;
    if (cuberef_device_create(&(cuberef_option){"engine", "cuda"}, 1, &device) == CUBEREF_OK) return device;
    fprintf(stderr, "Using the CPU: %s\n", cuberef_last_error());
    check(cuberef_device_create(NULL, 0, &device));
    return device;
}

int main(int argc, char** argv) {
    const char* path = argc > 1 ? argv[1] : "examples/gpu_or_cpu.c";
    FILE* file = fopen(path, "rb");
    if (!file) {
        perror(path);
        return 1;
    }
    cuberef_device* device = best_device();
    cuberef_kernel* kernel;
    check(cuberef_kernel_parse(source, "count_lines.cube", &kernel));

    static uint8_t text[1 << 22];
    uint64_t lines = 0, expected = 0;
    while (!feof(file) && !ferror(file)) {
        int64_t size = (int64_t)fread(text, 1, sizeof text, file);
        const DLTensor arguments[] = {{text, {kDLCPU, 0}, 1, {kDLUInt, 8, 1}, &size, NULL, 0},
                                      {&lines, {kDLCPU, 0}, 0, {kDLUInt, 64, 1}, NULL, NULL, 0}};
        // Units past the end read 0, on either device.
        const cuberef_dim3 cubes = {(uint32_t)(size + 255) / 256, 1, 1}, dim = {256, 1, 1};
        check(cuberef_launch(device, kernel, cubes, dim, arguments, 2, NULL));
        for (int64_t i = 0; i < size; ++i)
            expected += text[i] == '\n';
    }
    const bool failed = ferror(file) != 0;
    if (failed) perror(path);
    fclose(file);
    cuberef_kernel_free(kernel);
    cuberef_device_free(device);

    printf("%llu lines\n", (unsigned long long)lines);
    return failed || lines != expected;
}
