#include "jit/fresh_arrays.hpp"

#include "passes/cooperation.hpp"

#include <algorithm>
#include <map>

namespace cuberef::jit {

using namespace ir;

std::vector<bool> must_be_cleared(const passes::Lowered& lowered, const passes::Shapes& shapes) {
    constexpr u64 largest_followed = u64{1} << 16;
    const Kernel& kernel = lowered.kernel;
    // The bytes that every cube writes ahead of its first barrier.
    std::map<u32, std::vector<bool>> filled;
    std::vector<bool> read_early(kernel.memories.size());
    std::vector<bool> written_otherwise(kernel.memories.size());
    bool past_barrier = false;
    for (const Op& op : kernel.body.ops) {
        past_barrier |= passes::is_barrier(op);
        if (is_store(op.code) && !past_barrier && kernel.memories[op.target].space == Space::Shared) {
            const passes::Shape index = shapes[op.operands[0]];
            const u64 bytes = kernel.memories[op.target].bytes();
            const u64 size = op.type.bytes();
            if (index.opaque == 0 && index.known_bits >= bit_width(op.operands[0].scalar()) &&
                bytes <= largest_followed) {
                std::vector<bool>& marks = filled.try_emplace(op.target, bytes).first->second;
                for (u32 unit = 0; unit < lowered.specialisation.units(); ++unit)
                    if (const u64 at =
                            (index.residue + index.offset(unit)) & value_mask(op.operands[0].scalar());
                        at < bytes / size)
                        std::fill_n(marks.begin() + static_cast<std::ptrdiff_t>(at * size), size, true);
                continue;
            }
        }
        contains(op, [&](const Op& inner) {
            if (!is_access(inner.code)) return false;
            if (!is_store(inner.code) && !past_barrier) read_early[inner.target] = true;
            if (!is_load(inner.code)) written_otherwise[inner.target] = true;
            return false;
        });
    }

    std::vector<bool> cleared(kernel.memories.size());
    for (u32 memory = 0; memory < cleared.size(); ++memory) {
        const auto marks = filled.find(memory);
        cleared[memory] = kernel.memories[memory].space == Space::Shared &&
                          (marks == filled.end() || read_early[memory] ||
                           (written_otherwise[memory] && std::ranges::contains(marks->second, false)));
    }
    return cleared;
}

} // namespace cuberef::jit
