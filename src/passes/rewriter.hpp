#pragma once

#include "ir/term.hpp"

#include <span>

namespace cuberef::passes {

using namespace ir;

/// The base of passes that build a kernel's body anew, op by op. A pass overrides `rewrite` for the ops
/// that it cares about; one that changes types also says what each old type becomes.
class Rewriter {
public:
    explicit Rewriter(Kernel& kernel);
    virtual ~Rewriter() = default;
    void run();

protected:
    /// Emits what replaces `op`, and binds its results.
    virtual void rewrite(const Op& op) { copy(op); }
    /// The values that stand for one of an old type, in order.
    virtual Types convert(Type type) const { return {type}; }
    /// What stands for an old constant. Its type must be the one that `convert` gives.
    virtual Value convert_constant(Value constant) const { return constant; }
    /// Emits the ops of an old region where the builder is.
    virtual void rewrite_ops(const Region& region);

    /// Emits `op` with its operands mapped and its regions rewritten, all flattened as `convert` says.
    void copy(const Op& op);
    /// Emits `op`, which has no regions, with new operands. Gives the results and binds nothing.
    Values emit_like(const Op& op, Values operands);
    /// A new region from an old one.
    Region rewrite_region(const Region& region);

    /// What stands for an old value that is still one value.
    Value mapped(Value old) const;
    /// What stands for any old values, one after the other.
    Values mapped(const Values& old) const;
    Values parts(Value old) const { return mapped(Values{old}); }
    Term term(Value value) { return {builder(), value}; }
    Term operand(const Op& op, std::size_t i) { return term(mapped(op.operands[i])); }

    void bind(Value old, Value replacement) { bind(old, std::span(&replacement, 1)); }
    void bind(Value old, std::span<const Value> replacement);
    /// Shares `replacement` out among `old`, as `convert` says.
    void bind(const Values& old, const Values& replacement);

    Builder& builder() { return builder_; }
    Kernel& kernel() const { return builder_.kernel(); }
    /// The old body, whose ops `rewrite` is given.
    const Region& old_body() const { return old_body_; }

private:
    struct Extent {
        u32 first = 0;
        u32 count = 0;
    };

    Types converted(const Values& old) const;

    Region old_body_;
    /// What stands for a named value inherits its name.
    std::unordered_map<u32, std::string> old_names_;
    std::vector<Extent> extents_;
    Values replacements_;
    Builder builder_;
};

/// Adds a buffer after the kernel's own parameters, and gives its number. Matrix ops must be gone.
u32 add_hidden_parameter(Kernel& kernel, Memory buffer);

/// `op` without its operands, results and regions.
Op header_of(const Op& op);

/// Replaces each `wanted` op, which has one result, by what `lower` builds from its new operands.
void replace_ops(Kernel& kernel, const std::function<bool(const Op&)>& wanted,
                 const std::function<Value(Builder&, const Op&, const std::vector<Term>&)>& lower);

/// Whether any value or access in the kernel has a type that `matches`.
bool uses_type(const Kernel& kernel, const std::function<bool(Type)>& matches);

} // namespace cuberef::passes
