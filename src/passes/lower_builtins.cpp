#include "passes/lower_builtins.hpp"

#include "passes/rewriter.hpp"

namespace cuberef::passes {
namespace {

class Geometry {
public:
    Geometry(Builder& builder, const Specialisation& specialisation)
        : builder_(builder), dim_(specialisation.dim), cluster_(builder.kernel().cluster),
          plane_(specialisation.plane) {}

    Term lower(Builtin builtin) const {
        if (builtin == Builtin::PlaneDim) return count(plane_);
        if (builtin == Builtin::PlanePos) return core(Builtin::UnitPos) / plane_;
        if (builtin == Builtin::UnitPosPlane) return core(Builtin::UnitPos) % plane_;
        const unsigned place = static_cast<unsigned>(builtin) % 4;
        const auto family = static_cast<Builtin>(static_cast<unsigned>(builtin) - place);
        return place == 0 ? flattened(family) : along(family, place - 1);
    }

private:
    Term count(u64 value) const { return {builder_, constant(Scalar::U32, value)}; }
    Term core(Builtin builtin) const { return {builder_, builder_.builtin(builtin)}; }
    Term wide(Builtin family, unsigned axis) const {
        return along(family, axis).cast(builder_.kernel().address);
    }

    Term along(Builtin family, unsigned axis) const {
        switch (family) {
        case Builtin::UnitPos: {
            if (dim_[axis] == 1) return count(0);
            const u32 inner = (axis > 0 ? dim_.x : 1) * (axis > 1 ? dim_.y : 1);
            const Term position = core(Builtin::UnitPos) / inner;
            return inner * dim_[axis] == dim_.volume() ? position : position % dim_[axis];
        }
        case Builtin::CubeDim: return count(dim_[axis]);
        case Builtin::CubeClusterDim: return count(cluster_[axis]);
        case Builtin::CubePosCluster: return along(Builtin::CubePos, axis) % cluster_[axis];
        case Builtin::AbsolutePos:
            return along(Builtin::CubePos, axis) * dim_[axis] + along(Builtin::UnitPos, axis);
        default: return core(static_cast<Builtin>(static_cast<unsigned>(family) + 1 + axis));
        }
    }

    Term flattened(Builtin family) const {
        if (family == Builtin::UnitPos) return core(family);
        if (family == Builtin::CubeDim) return count(dim_.volume());
        if (family == Builtin::CubeClusterDim) return count(cluster_.volume());
        if (family == Builtin::CubePosCluster) {
            Term rank = count(0);
            for (const unsigned axis : {2U, 1U, 0U}) {
                rank = rank * cluster_[axis];
                rank = rank + along(family, axis);
            }
            return rank;
        }
        if (family == Builtin::CubeCount) {
            const Term area = wide(family, 0) * wide(family, 1);
            return area * wide(family, 2);
        }
        Term position = count(0).cast(builder_.kernel().address);
        for (const unsigned axis : {2U, 1U, 0U}) {
            position = position * wide(Builtin::CubeCount, axis);
            position = position + wide(Builtin::CubePos, axis);
            if (family != Builtin::AbsolutePos) continue;
            position = position * dim_[axis];
            position = position + wide(Builtin::UnitPos, axis);
        }
        return position;
    }

    Builder& builder_;
    Dim3 dim_;
    Dim3 cluster_;
    u32 plane_;
};

} // namespace

void lower_builtins(Kernel& kernel, const Specialisation& specialisation) {
    const auto wanted = [&](const Op& op) {
        return op.code == Opcode::Builtin ||
               (op.code == Opcode::Length && kernel.memories[op.target].space != Space::Global);
    };
    replace_ops(kernel, wanted, [&](Builder& builder, const Op& op, const std::vector<Term>&) -> Value {
        if (op.code == Opcode::Length)
            return constant(kernel.address, kernel.memories[op.target].bytes() / op.type.bytes());
        return Geometry(builder, specialisation).lower(op.builtin());
    });
}

} // namespace cuberef::passes
