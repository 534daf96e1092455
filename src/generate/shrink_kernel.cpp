#include "generate/contents.hpp"
#include "generate/shrinker.hpp"
#include "ir/matrix.hpp"

#include <algorithm>
#include <set>

namespace cuberef::generate {
namespace {

using namespace ir;

bool is_droppable(const Op& op) {
    return is_statement(op) && op.code != Opcode::Declare;
}

std::vector<Place> statements_in(ir::Kernel& kernel) {
    std::vector<Place> places = places_in(kernel);
    std::erase_if(places, [](Place place) { return !is_droppable(place.op()); });
    return places;
}

/// Backwards, so that the places that are left stay valid.
void erase_all(ir::Kernel& kernel, std::span<const Place> places) {
    std::for_each(places.rbegin(), places.rend(), [&](Place place) { erase(kernel, place); });
}

/// Drops the writes to buffers that nothing reads, but for the last buffer.
void drop_other_outputs(ir::Kernel& kernel) {
    const std::vector<u32> uses = use_counts(kernel);
    const auto is_used = [&](Value result) { return uses[result.id()] > 0; };
    std::set<u32> kept{static_cast<u32>(kernel.memories.size() - 1)};
    std::vector<Place> writes;
    for (const Place place : places_in(kernel))
        if (is_atomic(place.op().code) && std::ranges::any_of(place.op().results, is_used))
            kept.insert(place.op().target);
    for (const Place place : statements_in(kernel))
        map_memories(place.op(), [&](u32 memory) {
            if (kernel.memories[memory].space == Space::Global && !kept.contains(memory) &&
                (is_access(place.op().code) || place.op().code == Opcode::CmmaStore ||
                 place.op().code == Opcode::StoreLane))
                writes.push_back(place);
            return memory;
        });
    erase_all(kernel, writes);
}

/// What was last given to the variable before the op, as written.
Values assigned_to(ir::Kernel& kernel, std::size_t get) {
    const std::vector<Place> places = places_in(kernel);
    Values given;
    for (std::size_t i = 0; i < get; ++i)
        if (const Op& op = places[i].op();
            (op.code == Opcode::Declare || op.code == Opcode::Set) && op.target == places[get].op().target)
            given.insert(given.begin(), op.operands[0]);
    return given;
}

/// `kept` lanes of each line of `lanes`, from lane `first`.
RawBuffer some_lanes(const RawBuffer& lines, unsigned lanes, unsigned first, unsigned kept) {
    const std::size_t size = size_of(lines.element());
    std::vector<std::byte> bytes;
    for (std::size_t line = 0; line < lines.size() / lanes; ++line)
        std::ranges::copy(lines.bytes().subspan((line * lanes + first) * size, kept * size),
                          std::back_inserter(bytes));
    return buffer_of(lines.element(), bytes);
}

void keep_lanes(Sample& sample, unsigned lanes, unsigned first, unsigned kept) {
    ir::Kernel& kernel = sample.kernel;
    for (std::size_t i = 0; i < sample.inputs.size(); ++i)
        if (kernel.memories[i].element.lanes == lanes)
            sample.inputs[i] = some_lanes(sample.inputs[i], lanes, first, kept);
    retype(kernel, [&](Type type) { return type.lanes == lanes ? Type(type.scalar, kept) : type; });
    for (Memory& memory : kernel.memories)
        if (memory.space == Space::Constant) memory.data.resize(memory.bytes());
    const std::vector<Place> places = places_in(kernel);
    std::for_each(places.rbegin(), places.rend(), [&](Place place) {
        Op& op = place.op();
        if (op.code == Opcode::MakeLine && op.operands.size() == lanes)
            op.operands = Values(op.operands.begin() + first, op.operands.begin() + first + kept);
        const bool only_moves =
            op.code == Opcode::Splat || op.code == Opcode::MakeLine || op.code == Opcode::Extract;
        if (only_moves && op.result().type == op.operands[0].type)
            replace_value(kernel, place, [same = op.operands[0]](Builder&) { return same; });
    });
}

} // namespace

bool Shrinker::attempt_at(std::size_t op, const std::function<void(Sample&, Place)>& edit) {
    return attempt([&](Sample& sample) { edit(sample, places_in(sample.kernel)[op]); });
}

/// From the last op to the first, so that a whole expression is tried before its parts. `try_edits` must stop
/// at its first success.
void Shrinker::each_op(const std::function<void(std::size_t, const Op&)>& try_edits) {
    for (std::size_t after = 0; after < count_ops(best_.kernel.body) && trials_left_ > 0; ++after) {
        const std::vector<Place> places = places_in(best_.kernel);
        const std::size_t at = places.size() - 1 - after;
        try_edits(at, Op(places[at].op()));
    }
}

void Shrinker::drop_statements() {
    const auto count = [&] { return statements_in(best_.kernel).size(); };
    for (std::size_t run = count(); run > 0; run /= 2) {
        for (std::size_t end = count(); end > 0; end = std::min(end - std::min(end, run), count()))
            attempt([&](Sample& sample) {
                const std::vector<Place> places = statements_in(sample.kernel);
                erase_all(sample.kernel, std::span(places).first(end).last(std::min(end, run)));
            });
    }
}

/// Makes the first value that is already wrong the only output.
void Shrinker::observe_earlier() {
    const std::vector<Place> places = places_in(best_.kernel);
    for (std::size_t at = 0; at < places.size(); ++at) {
        const Op& op = places[at].op();
        if (op.results.size() != 1 || op.code == Opcode::Splat) continue;
        const auto observe = [](Sample& sample, Place place) {
            record(sample, place);
            drop_other_outputs(sample.kernel);
        };
        if (attempt_at(at, observe)) return;
    }
}

void Shrinker::unwrap_regions() {
    each_op([&](std::size_t at, const Op& op) {
        if (is_matrix_op(op.code)) return;
        for (std::size_t region = 0; region < op.regions.size(); ++region)
            if (attempt_at(at, [&](Sample& sample, Place place) { unwrap(sample.kernel, place, region); }))
                return;
    });
}

/// Replaces a value by an input that holds what each unit computed for it.
bool Shrinker::freeze(std::size_t op) {
    return findings_ && attempt_at(op, [&](Sample& sample, Place place) {
               Sample recording = sample;
               record(recording, places_in(recording.kernel)[op]);
               tidy_memories(recording);
               const RawBuffer seen = last_output(recording, scope_.profile.name);
               const u32 input = add_buffer(sample, place.op().result().type,
                                            buffer_of(seen.element(), seen.bytes()), false);
               replace_value(sample.kernel, place, [&](Builder& builder) {
                   return builder.load(input, builder.builtin(Builtin::AbsolutePos));
               });
           });
}

void Shrinker::replace_values(bool by_constants) {
    each_op([&](std::size_t at, const Op& op) {
        if (op.results.size() != 1) return;
        const Type type = op.result().type;
        const auto replace = [&](const std::function<Value(Builder&)>& build) {
            return attempt_at(
                at, [&](Sample& sample, Place place) { replace_value(sample.kernel, place, build); });
        };
        if (by_constants) {
            if (replace([&](Builder& builder) { return builder.zero(type); }) || is_complex(type.scalar))
                return;
            replace([&](Builder& builder) { return builder.splat(number(type.scalar, 1), type.lanes); });
            return;
        }
        if (type == best_.kernel.address &&
            replace([](Builder& builder) { return builder.builtin(Builtin::AbsolutePos); }))
            return;
        if (op.code != Opcode::Builtin && freeze(at)) return;
        for (const Value part : op.code == Opcode::Get ? assigned_to(best_.kernel, at) : op.operands)
            if (part.type == type && !part.is_constant && replace([&](Builder&) { return part; })) return;
    });
}

void Shrinker::simplify_constants() {
    each_op([&](std::size_t at, const Op& op) {
        if (is_matrix_op(op.code) || info(op.code).signature == Signature::Async) return;
        for (std::size_t i = 0; i < op.operands.size(); ++i) {
            const Value old = op.operands[i];
            if (!old.is_constant || !is_in(old.scalar(), family::real)) continue;
            const u64 half = is_integer(old.scalar()) ? old.bits() / 2 : 0;
            for (const u64 bits : {u64{0}, number(old.scalar(), 1).bits(), half}) {
                const bool is_endless = op.code == Opcode::For && i == 2 && bits == 0;
                if (!is_endless &&
                    attempt_at(at, [&](Sample&, Place place) { place.op().operands[i].payload = bits; }))
                    return;
            }
        }
    });
}

void Shrinker::narrow_lines() {
    std::set<unsigned> widths;
    walk(best_.kernel.body, [&](const Op& op) { widths.insert(op.type.lanes); });
    for (const unsigned lanes : widths)
        [&] {
            for (unsigned kept = 1; kept <= 2 && kept < lanes; ++kept)
                for (unsigned first = 0; first + kept <= lanes; first += kept)
                    if (attempt([&](Sample& sample) { keep_lanes(sample, lanes, first, kept); })) return;
        }();
}

void Shrinker::drop_attributes() {
    attempt([](Sample& sample) { sample.kernel.cluster = {}; });
    attempt([](Sample& sample) { walk(sample.kernel.body, [](Op& op) { op.unroll = false; }); });
    if (best_.kernel.address == Scalar::U32) return;
    attempt([](Sample& sample) {
        sample.kernel.address = Scalar::U32;
        for (const Place place : places_in(sample.kernel))
            if (const Op& op = place.op(); op.code == Opcode::Builtin || op.code == Opcode::Length)
                substitute(sample.kernel, op.result(), {op.result().id(), Scalar::U32, false});
    });
}

} // namespace cuberef::generate
