#include "passes/pad_rows.hpp"

#include "ir/limits.hpp"
#include "passes/rewriter.hpp"

#include <bit>

namespace cuberef::passes {
namespace {

bool is_unit_pos(const Op& op) {
    return op.code == Opcode::Builtin && op.builtin() == Builtin::UnitPos;
}

/// Whether it divides UNIT_POS by some whole rows, or takes its place in a row.
bool splits_position(const Op& op, const std::vector<const Op*>& defined_by, u32 row) {
    if ((op.code != Opcode::Div && op.code != Opcode::Rem) || op.operands[0].is_constant ||
        !op.operands[1].is_constant || !is_unit_pos(*defined_by[op.operands[0].id()]))
        return false;
    const u64 divisor = op.operands[1].bits();
    return op.code == Opcode::Rem ? divisor == row : divisor > 0 && divisor % row == 0;
}

class RowPadding final : public Rewriter {
public:
    RowPadding(Kernel& kernel, std::vector<const Op*> defined_by, u32 old_row, u32 row)
        : Rewriter(kernel), defined_by_(std::move(defined_by)), old_row_(old_row),
          column_(term(builder().builtin(Builtin::UnitPos)) % row),
          line_(term(builder().builtin(Builtin::UnitPos)) / row) {}

private:
    void rewrite_ops(const Region& region) override {
        if (&region != &old_body()) return Rewriter::rewrite_ops(region);
        const Term exists = column_ < old_row_;
        builder().open();
        Rewriter::rewrite_ops(region);
        builder().if_(exists, builder().close());
    }

    void rewrite(const Op& op) override {
        if (is_unit_pos(op))
            bind(op.result(), line_ * old_row_ + column_);
        else if (splits_position(op, defined_by_, old_row_))
            bind(op.result(), op.code == Opcode::Rem ? column_ : line_ / (op.operands[1].bits() / old_row_));
        else
            copy(op);
    }

    std::vector<const Op*> defined_by_;
    u32 old_row_;
    Term column_;
    Term line_;
};

} // namespace

u32 padded_row(const Kernel& kernel, Dim3 dim, u32 width) {
    const u32 row = dim.x < width ? std::bit_ceil(dim.x) : (dim.x + width - 1) / width * width;
    if (row == dim.x || row * dim.y * dim.z > limits::units_per_cube) return dim.x;
    const auto cooperates = [](const Op& op) {
        return is_plane_op(op.code) || is_atomic(op.code) || info(op.code).signature == Signature::Sync;
    };
    const std::vector<const Op*> defined_by = definitions(kernel);
    const auto splits = [&](const Op& op) { return splits_position(op, defined_by, dim.x); };
    return contains(kernel.body, splits) && !contains(kernel.body, cooperates) ? row : dim.x;
}

void pad_rows(Kernel& kernel, Dim3 dim, u32 row) {
    RowPadding(kernel, definitions(kernel), dim.x, row).run();
}

} // namespace cuberef::passes
