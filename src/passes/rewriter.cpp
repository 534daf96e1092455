#include "passes/rewriter.hpp"

#include "ir/typing.hpp"

#include <algorithm>

namespace cuberef::passes {

Rewriter::Rewriter(Kernel& kernel)
    : old_body_(std::move(kernel.body)), old_names_(std::move(kernel.value_names)),
      extents_(kernel.value_count), builder_(kernel) {
    replacements_.reserve(extents_.size());
    kernel.value_names.clear();
}

void Rewriter::run() {
    rewrite_ops(old_body_);
    builder_.finish();
}

void Rewriter::rewrite_ops(const Region& region) {
    for (const Op& op : region.ops) {
        builder_.set_location(op.location);
        rewrite(op);
    }
}

void Rewriter::copy(const Op& op) {
    Op fresh = header_of(op);
    fresh.operands = mapped(op.operands);
    for (const Region& region : op.regions)
        fresh.regions.push_back(rewrite_region(region));
    builder_.set_location(op.location);
    bind(op.results, builder_.append(std::move(fresh), converted(op.results)));
}

Values Rewriter::emit_like(const Op& op, Values operands) {
    Op fresh = header_of(op);
    fresh.operands = std::move(operands);
    return builder_.append(std::move(fresh));
}

Region Rewriter::rewrite_region(const Region& region) {
    bind(region.arguments, builder_.open(converted(region.arguments)));
    rewrite_ops(region);
    return builder_.close(mapped(region.yields));
}

Value Rewriter::mapped(Value old) const {
    return old.is_constant ? convert_constant(old) : replacements_[extents_[old.id()].first];
}

Values Rewriter::mapped(const Values& old) const {
    Values values;
    values.reserve(old.size());
    for (const Value value : old) {
        if (value.is_constant) {
            values.push_back(convert_constant(value));
        } else {
            const auto [first, count] = extents_[value.id()];
            values.insert(values.end(), replacements_.begin() + first, replacements_.begin() + first + count);
        }
    }
    return values;
}

void Rewriter::bind(Value old, std::span<const Value> replacement) {
    extents_[old.id()] = {static_cast<u32>(replacements_.size()), static_cast<u32>(replacement.size())};
    replacements_.insert(replacements_.end(), replacement.begin(), replacement.end());
    if (old_names_.empty() || !old_names_.contains(old.id())) return;
    for (const Value value : replacement)
        if (!value.is_constant) kernel().value_names.try_emplace(value.id(), old_names_[old.id()]);
}

void Rewriter::bind(const Values& old, const Values& replacement) {
    std::span<const Value> rest = replacement;
    for (const Value value : old) {
        const std::size_t count = old.size() == replacement.size() ? 1 : convert(value.type).size();
        bind(value, rest.first(count));
        rest = rest.subspan(count);
    }
}

Types Rewriter::converted(const Values& old) const {
    if (old.size() == 1) return convert(old.front().type);
    Types types;
    for (const Value value : old)
        for (const Type type : convert(value.type))
            types.push_back(type);
    return types;
}

u32 add_hidden_parameter(Kernel& kernel, Memory buffer) {
    const auto number = static_cast<u32>(std::ranges::count_if(kernel.memories, &Memory::is_parameter));
    kernel.memories.insert(kernel.memories.begin() + number, std::move(buffer));
    walk(kernel.body, [&](Op& op) {
        if ((is_access(op.code) || op.code == Opcode::Length) && op.target >= number) ++op.target;
    });
    return number;
}

Op header_of(const Op& op) {
    return {.code = op.code,
            .type = op.type,
            .guarded = op.guarded,
            .unroll = op.unroll,
            .index_bytes = op.index_bytes,
            .unchecked = op.unchecked,
            .unroll_factor = op.unroll_factor,
            .target = op.target,
            .location = op.location};
}

void replace_ops(Kernel& kernel, const std::function<bool(const Op&)>& wanted,
                 const std::function<Value(Builder&, const Op&, const std::vector<Term>&)>& lower) {
    struct Replacer final : Rewriter {
        Replacer(Kernel& kernel, decltype(wanted) wanted, decltype(lower) lower)
            : Rewriter(kernel), is_wanted(wanted), replacement(lower) {}

        void rewrite(const Op& op) override {
            if (!is_wanted(op)) return copy(op);
            std::vector<Term> operands;
            operands.reserve(op.operands.size());
            for (const Value value : op.operands)
                operands.push_back(term(mapped(value)));
            bind(op.result(), replacement(builder(), op, operands));
        }

        decltype(wanted) is_wanted;
        decltype(lower) replacement;
    };
    if (contains(kernel.body, wanted)) Replacer(kernel, wanted, lower).run();
}

bool uses_type(const Kernel& kernel, const std::function<bool(Type)>& matches) {
    return contains(kernel.body, [&](const Op& op) {
        return matches(op.type) || std::ranges::any_of(op.operands, matches, &Value::type) ||
               std::ranges::any_of(op.results, matches, &Value::type);
    });
}

} // namespace cuberef::passes
