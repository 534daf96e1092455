#include "capi/errors.hpp"
#include "capi/handles.hpp"
#include "capi/tensors.hpp"
#include "ir/shared_memory.hpp"

using namespace cuberef;
using namespace cuberef::capi;

cuberef_kernel::cuberef_kernel(Program parsed)
    : program(std::move(parsed)), shared_bytes(ir::peak_shared_bytes(program.kernel().ir())) {
    types.reserve(program.kernel().parameters().size());
    for (const Parameter& parameter : program.kernel().parameters())
        parameters.push_back({.name = parameter.name.c_str(),
                              .type = types.emplace_back(to_string(parameter.type)).c_str(),
                              .dtype = dtype_of(parameter.type.scalar),
                              .lanes = parameter.type.lanes,
                              .is_buffer = parameter.is_buffer,
                              .is_mutable = parameter.is_mutable,
                              .is_tensor = parameter.has_metadata});
}

cuberef_status cuberef_kernel_parse(const char* text, const char* path, cuberef_kernel** kernel) {
    return guarded([&] {
        cuberef_kernel*& made = result(kernel, "kernel");
        made = new cuberef_kernel(Program::parse(required(text, "text"), path ? path : "<text>"));
    });
}

cuberef_status cuberef_kernel_load(const char* path, cuberef_kernel** kernel) {
    return guarded([&] {
        cuberef_kernel*& made = result(kernel, "kernel");
        made = new cuberef_kernel(Program::load(required(path, "path")));
    });
}

void cuberef_kernel_free(cuberef_kernel* kernel) {
    delete kernel;
}

const char* cuberef_kernel_name(const cuberef_kernel* kernel) {
    return kernel ? kernel->program.kernel().name().c_str() : "";
}

const cuberef_parameter* cuberef_kernel_parameters(const cuberef_kernel* kernel, size_t* count) {
    return listed(kernel ? kernel->parameters : std::span<const cuberef_parameter>(), count);
}

uint64_t cuberef_kernel_shared_bytes(const cuberef_kernel* kernel) {
    return kernel ? kernel->shared_bytes : 0;
}
