// In `tile[x * 33 + y]` a vector's units are far apart, but each has its neighbours in the gang's other
// parts. So those parts are served together, by a row for each unit and a transposition.
#include "jit/access.hpp"
#include "jit/gang_size.hpp"

namespace cuberef::jit {
namespace {

std::optional<Columns> columns_for(const Gang& gang, const ir::Op& op) {
    if (!llvm::all_of(gang.mask, Code::is_full)) return std::nullopt;
    return columns_in(op, gang.shape(op.operands[0]), gang.width, gang.parts);
}

ir::Op as_rows(const ir::Op& op, const Columns& columns) {
    ir::Op rows = op;
    rows.type = Type(op.type.scalar, columns.count);
    rows.index_bytes = static_cast<u8>(op.type.bytes());
    return rows;
}

} // namespace

bool load_columns(Gang& gang, const ir::Op& op) {
    const std::optional<Columns> columns = columns_for(gang, op);
    if (!columns) return false;
    const ir::Op rows = as_rows(op, *columns);
    llvm::SmallDenseMap<u32, LlvmValues> loaded;
    LlvmValues held;
    for (const u32 part : gang.leaders(op.result())) {
        const u32 column = part / columns->distance % columns->count;
        if (column == 0) loaded[part] = load_rows(gang, rows, part, gang.mask[part]);
        held.push_back(loaded[part - column * columns->distance][column]);
    }
    gang.define(op.result(), held);
    return true;
}

bool store_columns(Gang& gang, const ir::Op& op) {
    const std::optional<Columns> columns = columns_for(gang, op);
    if (!columns) return false;
    for (u32 part = 0; part < gang.parts; ++part) {
        if (part / columns->distance % columns->count != 0) continue;
        LlvmValues lanes;
        for (u32 column = 0; column < columns->count; ++column)
            lanes.push_back(gang.vector(op.operands[1], part + column * columns->distance));
        store_rows(gang, as_rows(op, *columns), part, lanes);
    }
    return true;
}

} // namespace cuberef::jit
