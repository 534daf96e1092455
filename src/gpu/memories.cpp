#include "gpu/memories.hpp"

#include "ir/typing.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace cuberef::gpu {
namespace {

using ir::Space;

constexpr u64 most_static_shared_bytes = u64{48} * 1024;
constexpr u64 shared_alignment = 8;

/// The type of C that holds each part of an element.
Scalar stored(Scalar element) {
    const Scalar part = component_of(element);
    if (is_f32_alias(part)) return Scalar::F32;
    return is_integer(part) || size_of(part) >= 4 ? part : unsigned_of_size(size_of(part));
}

u64 bits_at(const ir::Memory& memory, Scalar word, u64 position) {
    const u64 start = std::min<u64>(position * size_of(word), memory.data.size());
    u64 bits = 0;
    std::copy_n(memory.data.data() + start, std::min<u64>(size_of(word), memory.data.size() - start),
                reinterpret_cast<std::byte*>(&bits));
    return bits;
}

/// Neither language has constant expressions for the rest.
bool is_all_finite(const ir::Memory& memory, Scalar word) {
    for (u64 i = 0; is_float(word) && i < memory.data.size() / size_of(word); ++i)
        if (!std::isfinite(decode_float(word, bits_at(memory, word, i)))) return false;
    return true;
}

Code plain(u64 count) {
    return {std::to_string(count)};
}

} // namespace

Memories::Memories(const ir::Kernel& kernel, const Target& target, Names& names)
    : kernel_(kernel), target_(target) {
    for (const ir::Memory& memory : kernel.memories)
        arrays_.push_back(
            {names.unique(memory.name), memory.space, memory.bytes(), stored(memory.element.scalar)});
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
        if (arrays_[i].space != Space::Global) continue;
        arrays_[i].length = names.unique(kernel.memories[i].name + "_len");
        if (target.specialisation.aliased)
            arrays_[i].offset = names.unique(kernel.memories[i].name + "_offset");
    }
    counter_ = names.unique("cell");
    choose_words();
}

void Memories::choose_words() {
    const auto narrow_to = [](Array& array, Scalar other) {
        array.word = unsigned_of_size(std::min(size_of(array.word), size_of(other)));
    };
    for (Array& array : arrays_)
        array.by_value = array.space == Space::Argument && array.bytes == size_of(array.word);
    ir::walk(kernel_.body, [&](const ir::Op& op) {
        if (!is_access(op.code)) return;
        Array& array = arrays_[op.target];
        array.used = true;
        array.by_value &= op.operands[0].is(0) && op.type == array.word;
        if (op.type.scalar != array.word) narrow_to(array, op.type.scalar);
    });
    Array narrowest{.word = Scalar::U64};
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
        if (!is_all_finite(kernel_.memories[i], arrays_[i].word)) narrow_to(arrays_[i], arrays_[i].word);
        if (arrays_[i].space == Space::Global) narrow_to(narrowest, arrays_[i].word);
    }
    for (Array& array : arrays_)
        if (array.space == Space::Global && target_.specialisation.aliased) array.word = narrowest.word;
    ir::walk(kernel_.body, [&](const ir::Op& op) {
        if (is_atomic(op.code)) arrays_[op.target].regrouped |= words(op) > 1 || op.type.bytes() < 4;
    });
}

u32 Memories::words(const ir::Op& op) const {
    return size_of(op.type.scalar) / size_of(arrays_[op.target].word);
}

Code Memories::length(const ir::Op& op) const {
    const Array& array = arrays_[op.target];
    const u32 viewed = op.type.bytes();
    if (array.space != Space::Global)
        return literal(ir::constant(Scalar::U32, array.bytes / viewed), target_.language);
    const u32 own = kernel_.memories[op.target].element.bytes();
    if (own == viewed) return {array.length};
    if (own % viewed == 0) return binary({array.length}, "*", plain(own / viewed));
    if (viewed % own == 0) return binary({array.length}, "/", plain(viewed / own));
    return binary(binary({array.length}, "*", plain(own)), "/", plain(viewed));
}

Code Memories::word(const ir::Op& op, const Code& index, u32 position) const {
    const Array& array = arrays_[op.target];
    if (array.by_value) return {array.name};
    const u32 stride = words(op) * op.type.lanes;
    // A u32 index may count lines whose words a u32 cannot.
    const bool widens = array.space == Space::Global && kernel_.address == Scalar::U64;
    const Code step = widens ? literal(ir::constant(Scalar::U64, stride), target_.language) : plain(stride);
    Code place = stride == 1 ? index : binary(index, "*", step);
    if (position > 0) place = binary(place, "+", plain(position));
    return {fmt::format("{}[{}]", array.name, place.text)};
}

Code Memories::read(const ir::Op& op, const Code& index, u32 lane) const {
    const Scalar type = op.type.scalar;
    const Scalar unit = arrays_[op.target].word;
    const u32 count = words(op);
    const Scalar bits = ir::widened(unsigned_of_size(size_of(type)));
    Code value = word(op, index, lane * count);
    for (u32 i = 1; i < count; ++i)
        value = binary(
            value, "|",
            binary(converted(bits, word(op, index, lane * count + i)), "<<", plain(i * bit_width(unit))));
    value = reinterpreted(value, count == 1 ? unit : bits, type);
    // C would widen it to a signed int.
    return size_of(type) < 4 ? converted(ir::widened(type), value) : value;
}

std::vector<std::string> Memories::write(const ir::Op& op, const Code& index, u32 lane,
                                         const Code& value) const {
    const Scalar held = op.operands[1].scalar();
    const Scalar unit = arrays_[op.target].word;
    const u32 count = words(op);
    std::vector<std::string> statements;
    for (u32 i = 0; i < count; ++i) {
        Code part =
            unit == op.type.scalar ? value : reinterpreted(value, held, unsigned_of_size(size_of(held)));
        if (i > 0) part = binary(part, ">>", plain(i * bit_width(unit)));
        if (size_of(unit) < size_of(held)) part = converted(unit, part);
        statements.push_back(fmt::format("{} = {};", word(op, index, lane * count + i).text, part.text));
    }
    return statements;
}

Code Memories::cell(const ir::Op& op, const Code& index) const {
    const Array& array = arrays_[op.target];
    Code address = unary("&", word(op, index, 0));
    if (array.word == op.type.scalar) return address;
    return unary(fmt::format("({}{}*)", qualifier(target_.language, array.space), to_string(op.type)),
                 address);
}

std::vector<std::string> Memories::parameters(Source& source) const {
    std::vector<std::string> list;
    const std::string_view global = qualifier(target_.language, Space::Global);
    for (u32 i = 0; i < arrays_.size() && kernel_.memories[i].is_parameter(); ++i) {
        const Array& array = arrays_[i];
        const ir::Memory& memory = kernel_.memories[i];
        const auto add_number = [&](Slot::Kind kind, Scalar type, const std::string& name, u32 unit) {
            list.push_back(fmt::format("{} {}", to_string(type), name));
            source.slots.push_back({kind, i, size_of(type), unit});
        };
        if (array.by_value) {
            add_number(Slot::Kind::Value, array.word, array.name, 1);
            continue;
        }
        list.push_back(fmt::format("{}{}{}* {}", global, memory.writable ? "" : "const ",
                                   to_string(array.word), array.name));
        source.slots.push_back({.kind = Slot::Kind::Pointer, .memory = i, .written = memory.writable});
        if (!array.length.empty())
            add_number(Slot::Kind::Length, kernel_.address, array.length, memory.element.bytes());
        if (!array.offset.empty())
            add_number(Slot::Kind::Offset, Scalar::U64, array.offset, size_of(array.word));
    }
    if (target_.stoppable) {
        list.push_back(fmt::format("{}const volatile u32* stop_flag", global));
        source.slots.push_back({Slot::Kind::Stop});
    }
    return list;
}

std::string Memories::declaration(std::string_view prefix, const Array& array) const {
    const bool aligned = array.regrouped && array.space == Space::Shared;
    return fmt::format("{}{}{} {}[{}]{}", prefix, aligned && target_.is_cuda() ? "__align__(8) " : "",
                       to_string(array.word), array.name, array.count(),
                       aligned && !target_.is_cuda() ? " __attribute__((aligned(8)))" : "");
}

std::string Memories::constants(Source& source) const {
    std::string text;
    for (std::size_t i = 0; i < arrays_.size(); ++i) {
        const Array& array = arrays_[i];
        if (array.space != Space::Constant || !array.used) continue;
        source.constant_bytes += array.bytes;
        ++source.constant_arrays;
        std::vector<std::string> values;
        for (u64 at = 0; at < array.count(); ++at) {
            const u64 bits = bits_at(kernel_.memories[i], array.word, at);
            values.push_back(
                literal(ir::constant(ir::widened(array.word),
                                     is_signed(array.word) ? ir::sign_extend(array.word, bits) : bits),
                        target_.language)
                    .text);
        }
        text +=
            wrapped(declaration(target_.is_cuda() ? "    static const " : "    __constant ", array) + " = {",
                    values, "};\n");
    }
    return text;
}

Memories::Arrays Memories::arrays(Source& source, bool with_exchange) const {
    std::vector<Array> all = arrays_;
    std::erase_if(all, [](const Array& array) { return !array.used; });
    if (with_exchange)
        all.push_back({std::string(exchange_slots), Space::Shared, (2 * u64{source.units} + 2) * sizeof(u64),
                       Scalar::U64});
    const auto room = [](const Array& array) {
        return (array.count() * size_of(array.word) + shared_alignment - 1) / shared_alignment *
               shared_alignment;
    };
    for (const Array& array : all) {
        if (array.space == Space::Shared) source.shared_bytes += room(array);
        if (array.space == Space::Local) source.local_bytes += array.bytes;
    }
    source.shared_is_dynamic = target_.is_cuda() && source.shared_bytes > most_static_shared_bytes;

    std::string declared =
        source.shared_is_dynamic ? "    extern __shared__ __align__(8) u8 shared_memory[];\n" : "";
    std::string filled;
    u64 offset = 0;
    for (const Array& array : all) {
        const bool shared = array.space == Space::Shared;
        if (!array.offset.empty()) declared += fmt::format("    {} += {};\n", array.name, array.offset);
        if (!shared && array.space != Space::Local) continue;
        if (shared && source.shared_is_dynamic) {
            declared += fmt::format("    {0}* {1} = ({0}*)(shared_memory + {2});\n", to_string(array.word),
                                    array.name, offset);
            offset += room(array);
        } else {
            const std::string_view prefix = target_.is_cuda() ? "__shared__ " : "__local ";
            declared += fmt::format("    {};\n", declaration(shared ? prefix : "", array));
        }
        const u64 ones = is_signed(array.word) ? ~u64{0} : ir::value_mask(array.word);
        filled += fmt::format("    for (u32 {0} = {1}; {0} < {2}; {0} += {3}) {4}[{0}] = {5};\n", counter_,
                              shared ? "UNIT_POS" : "0", array.count(), shared ? "CUBE_DIM" : "1", array.name,
                              literal(ir::constant(ir::widened(array.word), ones), target_.language).text);
    }
    if (with_exchange) declared += fmt::format("    u64 {} = 0;\n", exchange_turn);
    if (filled.empty()) return {declared, ""};
    return {declared, "    // Memory that nothing wrote reads as 0xFF bytes.\n" + filled +
                          (source.shared_bytes > 0 ? "    sync_cube();\n\n" : "\n")};
}

} // namespace cuberef::gpu
