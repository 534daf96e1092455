#include "gpu/source.hpp"

#include "gpu/function.hpp"
#include "gpu/names.hpp"
#include "ir/float_environment.hpp"

#include <fmt/core.h>

#include <set>

namespace cuberef::gpu {
namespace {

/// Writing one may call for another.
void add_routines(Module& module) {
    while (!module.routines.empty()) {
        const auto next = module.routines.extract(module.routines.begin());
        if (!module.library.holds(next.key()))
            module.library.add(next.key(), write_routine(next.mapped().body(), module));
    }
}

bool computes(const ir::Kernel& kernel, Scalar type) {
    return ir::contains(kernel.body, [&](const ir::Op& op) {
        return is_pure(op.code) &&
               (op.result().type == type || (!op.operands.empty() && op.operands[0].type == type));
    });
}

std::vector<std::string> extensions_for(std::string_view code, bool uses_f64) {
    std::set<std::string> needed;
    if (uses_f64) needed.insert("cl_khr_fp64");
    for_each_identifier(code, [&](std::string_view word) {
        if (word == "double") needed.insert("cl_khr_fp64");
        if (word == "atom_add" || word == "atom_xchg" || word == "atom_cmpxchg")
            needed.insert("cl_khr_int64_base_atomics");
        if (word == "atom_min" || word == "atom_max" || word == "atom_and" || word == "atom_or" ||
            word == "atom_xor")
            needed.insert("cl_khr_int64_extended_atomics");
    });
    return {needed.begin(), needed.end()};
}

std::string heading(const Source& source, const Target& target) {
    const Dim3 dim = target.specialisation.dim;
    std::string text =
        fmt::format("// Emitted by cuberef for cubes of {} x {} x {} units and planes of {}.\n"
                    "// Compile with {}\n",
                    dim.x, dim.y, dim.z, target.specialisation.plane, compiler_options(target.language));
    if (target.is_cuda())
        text += fmt::format(
            "// Launch {} with a block of {} x 1 x 1 threads for each cube{}.\n", source.entry, source.units,
            source.shared_is_dynamic ? fmt::format(", and {} bytes of shared memory", source.shared_bytes)
                                     : "");
    else
        text += fmt::format("// Launch {} with a work-group of {} x 1 x 1 items for each cube.\n",
                            source.entry, source.units);
    text += "// It takes the kernel's parameters in order, each buffer followed by its length in elements.\n";
    const passes::Lowered& logs = source.logs;
    if (!logs.messages.sites.empty())
        text += fmt::format(
            "// One more buffer receives messages: {} zeroed u64, of which the first counts them.\n",
            1 + passes::MessageLogLayout::capacity * logs.messages.entry_words);
    if (logs.failures.parameter)
        text += fmt::format("// The buffer `failures` is {} u64 with all bits set. A fault changes one.\n",
                            logs.failures.first_unit_word());
    if (source.caveats.atomic_order) text += "// The results may depend on the order of its atomics.\n";
    if (source.caveats.vendor_math)
        text += "// It calls the vendor's math functions, whose last bits may differ.\n";
    if (source.caveats.matrix_accumulation)
        text += "// Tensor cores round its matrix products in their own way.\n";
    text += target.is_cuda() ? "\n" : "\n#pragma OPENCL FP_CONTRACT OFF\n";
    for (const std::string& extension : source.extensions)
        text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
    return text;
}

} // namespace

Source emit(const ir::Kernel& kernel, const Target& target) {
    const ir::DefaultFloatEnvironment environment;
    Module module(target);
    ir::Kernel lowered = lower(kernel, module);
    const bool uses_f64 = computes(lowered, Scalar::F64);
    // Many a good name for a kernel is a function in one of the languages.
    Source source{.entry = Names(module.library).unique(plain_name(kernel.name) + "_kernel"),
                  .units = target.specialisation.units()};
    source.computes_f32 = computes(lowered, Scalar::F32);
    const std::string entry = write_entry(std::move(lowered), module, source);
    add_routines(module);
    const std::string code = module.library.definitions_for(entry) + entry;
    if (!target.is_cuda()) source.extensions = extensions_for(code, uses_f64);
    source.caveats = module.caveats;
    source.logs = std::move(module.logs);
    source.text = heading(source, target) + code;
    return source;
}

} // namespace cuberef::gpu
