#include "generate/sample.hpp"

#include "generate/contents.hpp"
#include "ir/asynchrony.hpp"
#include "ir/matrix.hpp"
#include "text/text.hpp"

#include <fmt/core.h>

#include <map>

namespace cuberef::generate {
namespace {

using namespace ir;

constexpr std::size_t line_width = 110;

void map_operand(Value& number, const std::function<u32(u32)>& visit) {
    number.payload = visit(number.id());
}

void map_fragments(Op& op, const std::function<u32(u32)>& visit) {
    if (!is_cmma(op.code)) return;
    op.target = visit(op.target);
    if (op.code == Opcode::CmmaCast || op.code == Opcode::CmmaMap || op.code == Opcode::CmmaExecute)
        for (Value& source : op.operands)
            map_operand(source, visit);
}

/// Numbers what the ops name, in order of `rank` and then as before. Gives the old number of each new one.
std::vector<u32> renumber(ir::Kernel& kernel, void (*map)(Op&, const std::function<u32(u32)>&),
                          const std::function<int(u32)>& rank) {
    std::map<std::pair<int, u32>, u32> numbers;
    walk(kernel.body, [&](Op& op) {
        map(op, [&](u32 old) { return numbers.try_emplace({rank(old), old}).first->first.second; });
    });
    std::vector<u32> olds;
    for (auto& [key, number] : numbers) {
        number = static_cast<u32>(olds.size());
        olds.push_back(key.second);
    }
    walk(kernel.body, [&](Op& op) { map(op, [&](u32 old) { return numbers.at({rank(old), old}); }); });
    return olds;
}

int role_of(const Memory& memory) {
    return memory.is_parameter() ? (memory.space == Space::Global) + memory.writable : 3;
}

/// Breaks a line at spaces.
std::string wrapped(std::string line) {
    constexpr std::string_view continuation = "\n        ";
    for (std::size_t start = 0; line.size() - start > line_width;) {
        start = line.rfind(' ', start + line_width);
        line.replace(start++, 1, continuation);
    }
    return line;
}

std::string launch_block(const Sample& sample) {
    const std::string heading = fmt::format("launch {} {{", sample.geometry.spelling());
    std::string flat = heading, tall = heading;
    for (std::size_t i = 0; i < sample.inputs.size(); ++i) {
        const Memory& parameter = sample.kernel.memories[i];
        const std::string given = fmt::format(
            "{} = {};", parameter.name, spell_contents(sample.inputs[i], parameter.space == Space::Global));
        flat += " " + given;
        tall += "\n" + wrapped("    " + given);
    }
    return flat.size() + 2 <= line_width ? flat + " }\n" : tall + "\n}\n";
}

} // namespace

std::string to_text(const Sample& sample) {
    return text::print(sample.kernel) + launch_block(sample);
}

void map_memories(Op& op, const std::function<u32(u32)>& visit) {
    const bool moves_tiles = is_matrix_op(op.code) && !is_cmma(op.code) && !is_mma(op.code);
    if (is_access(op.code) || moves_tiles || takes_barrier(op.code) || op.code == Opcode::Length ||
        op.code == Opcode::StoreLane || op.code == Opcode::Free)
        op.target = visit(op.target);
    if (is_bulk_copy(op.code))
        for (const std::size_t side : {0, 2})
            map_operand(op.operands[side + (takes_barrier(op.code) ? 1 : 0)], visit);
    if (op.code == Opcode::CmmaLoad || op.code == Opcode::CmmaStore) map_operand(op.operands[0], visit);
}

void tidy_memories(Sample& sample) {
    ir::Kernel& kernel = sample.kernel;
    constexpr auto stems = std::to_array<std::string_view>({"k", "in", "out", "array"});
    std::array<u32, stems.size()> counts{};
    std::vector<Memory> memories;
    std::vector<RawBuffer> inputs;
    for (const u32 old : renumber(kernel, map_memories, [&](u32 i) { return role_of(kernel.memories[i]); })) {
        Memory& memory = memories.emplace_back(std::move(kernel.memories[old]));
        memory.name = std::string(stems[role_of(memory)]) + std::to_string(counts[role_of(memory)]++);
        if (memory.is_parameter()) inputs.push_back(std::move(sample.inputs[old]));
    }
    kernel.memories = std::move(memories);
    sample.inputs = std::move(inputs);

    std::vector<Fragment> fragments;
    for (const u32 old : renumber(kernel, map_fragments, [](u32) { return 0; })) {
        kernel.fragments[old].name = "m" + std::to_string(fragments.size());
        fragments.push_back(std::move(kernel.fragments[old]));
    }
    kernel.fragments = std::move(fragments);
}

} // namespace cuberef::generate
