/* The C API, which docs/c-api.md describes. No function throws, aborts or prints.
 * Any thread may use any handle, and several may at once. */
#ifndef CUBEREF_CUBEREF_H
#define CUBEREF_CUBEREF_H

#include <dlpack/dlpack.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(modernize-use-using,readability-identifier-naming): this is C */
#ifdef __cplusplus
extern "C" {
#endif

/* The numbers are the command's exit statuses. */
typedef enum cuberef_status {
    CUBEREF_OK = 0,
    CUBEREF_BAD_INPUT = 2,     /* The kernel, an argument, an option or a file is wrong. */
    CUBEREF_LAUNCH_FAILED = 3, /* A limit, the timeout, a missing engine or feature, no memory. */
    CUBEREF_INTERNAL_ERROR = 4 /* A fault in cuberef itself. */
} cuberef_status;

/* Why this thread's last failed call failed, or "". Valid until the next one fails. */
const char* cuberef_last_error(void);
/* Such as "0.1.0". */
const char* cuberef_version(void);

typedef struct cuberef_dim3 {
    uint32_t x, y, z;
} cuberef_dim3;

/* A kernel, with the code compiled for it so far. */
typedef struct cuberef_kernel cuberef_kernel;

typedef struct cuberef_parameter {
    const char* name;
    const char* type; /* Of one element, as in .cube: "f32x4". */
    DLDataType dtype; /* What a tensor of its scalars has. */
    uint32_t lanes;
    bool is_buffer, is_mutable, is_tensor;
} cuberef_parameter;

/* `text` is a .cube source, whose launch block is ignored. `path` names it in messages, and may be NULL. */
cuberef_status cuberef_kernel_parse(const char* text, const char* path, cuberef_kernel** kernel);
cuberef_status cuberef_kernel_load(const char* path, cuberef_kernel** kernel);
void cuberef_kernel_free(cuberef_kernel* kernel);
const char* cuberef_kernel_name(const cuberef_kernel* kernel);
const cuberef_parameter* cuberef_kernel_parameters(const cuberef_kernel* kernel, size_t* count);
/* The most that its shared arrays take at one time. */
uint64_t cuberef_kernel_shared_bytes(const cuberef_kernel* kernel);

/* An emulated GPU, or a real one. */
typedef struct cuberef_device cuberef_device;

/* Such as {"engine", "jit"}. */
typedef struct cuberef_option {
    const char* name;
    const char* value;
} cuberef_option;

typedef struct cuberef_limits {
    uint32_t plane, threads, units_per_cube;
    cuberef_dim3 cube_dim, cube_count;
    uint64_t shared_bytes;
    bool has_newer_tensor_maps; /* Wide im2col, and swizzle atoms over 16 bytes. */
} cuberef_limits;

cuberef_status cuberef_device_create(const cuberef_option* options, size_t count, cuberef_device** device);
void cuberef_device_free(cuberef_device* device);
const cuberef_limits* cuberef_device_limits(const cuberef_device* device);
/* Fails if the kernel needs a feature, or more memory, than the device's profile has. It compiles nothing. */
cuberef_status cuberef_device_accepts(const cuberef_device* device, const cuberef_kernel* kernel);

/* What a launch has to say. Its strings and arrays are valid until it is freed. */
typedef struct cuberef_report cuberef_report;

typedef struct cuberef_place {
    const char* file;
    uint32_t line, column;
    const char* note; /* What happened there. */
} cuberef_place;

/* One fault in a kernel, `count` times over. It describes the first instance. */
typedef struct cuberef_finding {
    const char* kind;       /* Such as "out-of-bounds" or "race". */
    const char* message;    /* One line. */
    const char* diagnostic; /* As a compiler would print it, with the source's text. */
    const char* array;      /* "" if none is involved. */
    uint64_t index, count, cube;
    uint32_t unit;
    const cuberef_place* places;
    size_t place_count;
} cuberef_finding;

typedef struct cuberef_writer {
    uint64_t cube;
    uint32_t unit;
    cuberef_place place;
} cuberef_writer;

/* Runs `cubes` cubes of `dim` units each on the tensors' own memory, and returns when the results are
 * readable. There is one tensor for each parameter; a scalar's holds one element. `report` may be NULL.
 * Findings do not make a launch fail. */
cuberef_status cuberef_launch(const cuberef_device* device, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                              cuberef_dim3 dim, const DLTensor* arguments, size_t count,
                              cuberef_report** report);

/* Which bytes of some memory have been written, so that the checker can follow that from launch to launch.
 * It never touches the memory. */
typedef struct cuberef_history cuberef_history;

/* All of the memory starts unwritten, and is so again after `cuberef_history_clear`. */
cuberef_status cuberef_history_create(const void* data, size_t bytes, cuberef_history** history);
void cuberef_history_clear(cuberef_history* history);
/* The host has written this part. */
cuberef_status cuberef_history_mark_written(cuberef_history* history, const void* data, size_t bytes);
void cuberef_history_free(cuberef_history* history);

/* What a DLTensor cannot say about an argument. Each may be NULL. */
typedef struct cuberef_details {
    const char* tensor_map;   /* For a TensorMap, as in a launch block: "tiled(16, 32) swizzle(b64)". */
    cuberef_history* history; /* Of memory that holds the tensor. Without one, all of it counts as written. */
} cuberef_details;

/* The same as `cuberef_launch`. `details` is NULL, or has one for each tensor. */
cuberef_status cuberef_launch_with(const cuberef_device* device, const cuberef_kernel* kernel,
                                   cuberef_dim3 cubes, cuberef_dim3 dim, const DLTensor* arguments,
                                   const cuberef_details* details, size_t count, cuberef_report** report);

/* Runs nothing, but writes that launch to `folder` as KERNEL.cube, with a .npy file for each buffer. */
cuberef_status cuberef_dump(const cuberef_device* device, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                            cuberef_dim3 dim, const DLTensor* arguments, const cuberef_details* details,
                            size_t count, const char* folder);

/* Runs launches in order, on a thread of its own. Freeing it waits for them. */
typedef struct cuberef_queue cuberef_queue;
/* One launch in a queue. Freeing it does not stop the launch. */
typedef struct cuberef_queued cuberef_queued;

cuberef_status cuberef_queue_create(const cuberef_device* device, cuberef_queue** queue);
void cuberef_queue_free(cuberef_queue* queue);
/* As `cuberef_launch_with`, but it returns at once. It copies scalars and shapes; the tensors' memory must be
 * left alone until the launch ends. `queued` may be NULL. */
cuberef_status cuberef_queue_launch(cuberef_queue* queue, const cuberef_kernel* kernel, cuberef_dim3 cubes,
                                    cuberef_dim3 dim, const DLTensor* arguments,
                                    const cuberef_details* details, size_t count, cuberef_queued** queued);
/* Waits for the launches so far, and gives the first failure among them that no wait has given yet. */
cuberef_status cuberef_queue_wait(cuberef_queue* queue);
cuberef_status cuberef_queue_cancel(cuberef_queue* queue);

/* Waits for its end, and gives what `cuberef_launch` would have. */
cuberef_status cuberef_queued_wait(const cuberef_queued* queued, cuberef_report** report);
cuberef_status cuberef_queued_wait_for(const cuberef_queued* queued, double seconds, bool* has_ended);
/* Makes it fail, unless it ends first. */
cuberef_status cuberef_queued_cancel(const cuberef_queued* queued);
void cuberef_queued_free(cuberef_queued* queued);

void cuberef_report_free(cuberef_report* report);
/* The engine that finished the launch. */
const char* cuberef_report_engine(const cuberef_report* report);
double cuberef_report_compile_seconds(const cuberef_report* report);
/* The lines that the kernel printed, and how many more there were. */
const char* const* cuberef_report_messages(const cuberef_report* report, size_t* count);
uint64_t cuberef_report_omitted_messages(const cuberef_report* report);
/* The rest come from the checker. */
const cuberef_finding* cuberef_report_findings(const cuberef_report* report, size_t* count);
uint64_t cuberef_report_waived_findings(const cuberef_report* report);
const char* const* cuberef_report_trace(const cuberef_report* report, size_t* count);
/* NULL unless something wrote the watched element. */
const cuberef_writer* cuberef_report_last_writer(const cuberef_report* report);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-use-using,readability-identifier-naming) */

#endif
