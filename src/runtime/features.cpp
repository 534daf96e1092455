#include "runtime/features.hpp"

#include "ir/asynchrony.hpp"
#include "ir/complex_contract.hpp"
#include "ir/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace cuberef::runtime {
namespace {

using enum Scalar;
using ir::Opcode;

std::string describe(ir::MatrixShape shape) {
    return fmt::format("m = {}, n = {}, k = {}", shape.m, shape.n, shape.k);
}

class FeatureCheck {
public:
    FeatureCheck(const Features& features, std::string_view name, const ir::Kernel& kernel)
        : features_(features), name_(name), kernel_(kernel) {}

    void run() {
        for (const ir::Memory& memory : kernel_.memories)
            array(memory);
        for (const ir::Fragment& declared : kernel_.fragments)
            fragment(declared);
        ir::walk(kernel_.body, [&](const ir::Op& op) {
            type(op.type, op.location);
            for (const ir::Values* values : {&op.operands, &op.results})
                for (const ir::Value value : *values)
                    type(value.type, op.location);
            if (ir::is_atomic(op.code)) atomic(op);
            if (ir::is_async_op(op.code) && !ir::takes_barrier(op.code) && !features_.asynchrony)
                lacks("asynchronous copies", op.location);
            if (ir::is_matrix_op(op.code) && !features_.any_matrix) matrix(op);
            const std::optional<ir::ComplexClass> needed = ir::complex_class(op);
            if (needed && !features_.complex[static_cast<std::size_t>(*needed)])
                errors_.add(kernel_, op.location, ir::missing_capability(op, *needed));
        });
        if (!errors_.empty()) throw LaunchError(errors_.text());
    }

private:
    /// Each is reported where it is first needed.
    void lacks(const std::string& what, ir::Location location) {
        if (reported_.insert(what).second)
            errors_.add(kernel_, location, fmt::format("the {} profile has no {}", name_, what));
    }

    void type(Type used, ir::Location location) {
        if (features_.missing_types.holds(used.scalar)) lacks(to_string(used.scalar), location);
    }

    void array(const ir::Memory& memory) {
        if (!features_.asynchrony && memory.holds != ir::Holds::Elements)
            lacks(memory.holds == ir::Holds::TensorMap ? "tensor maps" : "barrier objects", memory.location);
        type(memory.element, memory.location);
    }

    void atomic(const ir::Op& op) {
        const Scalar element = op.type.scalar;
        const bool orders = op.code == Opcode::AtomicMin || op.code == Opcode::AtomicMax;
        if (features_.missing_atomics.holds(element) ||
            (orders && is_float(element) && !features_.float_atomic_min_max))
            lacks(fmt::format("`{}` on {}", ir::info(op.code).spelling, to_string(element)), op.location);
    }

    void fragment(const ir::Fragment& declared) {
        const auto offers = [&](const MatrixUnit& unit) {
            const Scalars& types =
                declared.role == ir::MatrixRole::Accumulator ? unit.accumulators : unit.factors;
            return unit.shape == declared.shape && types.holds(declared.element);
        };
        if (features_.any_matrix) return;
        if (declared.scope == ir::MatrixScope::Cube)
            return lacks("matrices that belong to a cube", declared.location);
        if (std::ranges::any_of(features_.cmma, offers)) return;
        lacks(fmt::format("cooperative matrix fragment {} of {} with {}",
                          ir::role_names[static_cast<std::size_t>(declared.role)],
                          to_string(declared.element), describe(declared.shape)),
              declared.location);
    }

    void matrix(const ir::Op& op) {
        const std::string called = fmt::format("`{}`", ir::info(op.code).spelling);
        const bool cooperative = ir::is_cmma(op.code);
        if ((!cooperative && features_.mma.empty()) || op.code == Opcode::CmmaMap ||
            (op.code == Opcode::MmaScaled && !features_.scaled_mma))
            return lacks(called, op.location);
        if ((op.code == Opcode::CmmaLoad || op.code == Opcode::CmmaStore) && op.operands[2].type.is_line())
            return lacks("tensor addressing", op.location);
        if (op.code != Opcode::CmmaExecute && !ir::is_mma(op.code)) return;
        const ir::Product product = ir::product_of(kernel_, op);
        const auto offers = [&](const MatrixUnit& unit) {
            return (!cooperative || unit.shape == product.shape) && unit.factors.holds(product.a) &&
                   unit.factors.holds(product.b) && unit.accumulators.holds(product.accumulator);
        };
        if (std::ranges::any_of(cooperative ? features_.cmma : features_.mma, offers)) return;
        lacks(fmt::format("{} of {} by {} into {} with {}", called, to_string(product.a),
                          to_string(product.b), to_string(product.accumulator), describe(product.shape)),
              op.location);
    }

    const Features& features_;
    std::string_view name_;
    const ir::Kernel& kernel_;
    ir::ErrorList errors_;
    std::set<std::string> reported_;
};

/// What the devices other than NVIDIA's start from.
Features plain_features() {
    return {.missing_atomics = {I8, U8, I16, U16, F16, BF16},
            .float_atomic_min_max = false,
            .complex = {},
            .any_matrix = false,
            .scaled_mma = false,
            .asynchrony = false,
            .newer_tensor_maps = false};
}

} // namespace

Features h100_features() {
    Features features = plain_features();
    features.missing_atomics = {I8, U8, I16, U16};
    features.complex = {true, true, true};
    features.asynchrony = true;
    for (const ir::MatrixShape shape : {ir::MatrixShape{16, 16, 16}, {32, 8, 16}, {8, 32, 16}})
        features.cmma.insert(
            features.cmma.end(),
            {{shape, {F16}, {F16, F32}}, {shape, {BF16}, {F32}}, {shape, {I8}, {I32}}, {shape, {U8}, {I32}}});
    features.cmma.push_back({{16, 16, 8}, {TF32}, {F32}});
    features.mma = {{{}, {F16}, {F16, F32}},
                    {{}, {BF16}, {F32}},
                    {{}, {TF32}, {F32}},
                    {{}, {I8, U8}, {I32}},
                    {{}, {E4M3, E5M2}, {F32}}};
    return features;
}

Features cuda_features() {
    Features features = h100_features();
    features.mma.push_back({{}, {E4M3, E5M2, E2M3, E3M2, E2M1, E2M1x2}, {F32}});
    features.scaled_mma = true;
    features.newer_tensor_maps = true;
    return features;
}

Features hip_features() {
    Features features = plain_features();
    features.missing_types = {TF32, E2M3, E3M2, E2M1, E2M1x2, UE8M0};
    features.cmma = {{{16, 16, 16}, {F16}, {F16, F32}}, {{16, 16, 16}, {BF16}, {BF16, F32}}};
    return features;
}

Features metal_features() {
    Features features = plain_features();
    features.missing_types = {F64, TF32, E2M3, E3M2, E2M1, E2M1x2, UE8M0};
    features.missing_atomics = {I8, U8, I16, U16, I64, U64, F16, BF16, F64};
    features.cmma = {
        {{8, 8, 8}, {F16}, {F16, F32}}, {{8, 8, 8}, {BF16}, {BF16, F32}}, {{8, 8, 8}, {F32}, {F32}}};
    return features;
}

Features webgpu_features() {
    Features features = plain_features();
    features.missing_types = {I8, I16, U8, U16, BF16, F64, TF32, E2M3, E3M2, E2M1, E2M1x2, UE8M0};
    features.missing_atomics = {I64, U64, F16, F32, Flex32, F64};
    return features;
}

void check_features(const Features& features, std::string_view name, const ir::Kernel& kernel) {
    FeatureCheck(features, name, kernel).run();
}

} // namespace cuberef::runtime
