#include "passes/log_messages.hpp"

#include "ir/print_format.hpp"
#include "ir/typing.hpp"
#include "passes/rewriter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace cuberef::passes {
namespace {

using Layout = MessageLogLayout;

/// How many operands the message of `op` has, if it can give one.
std::optional<std::size_t> message_operands(const Kernel& kernel, const Op& op, Bounds bounds) {
    if (op.code == Opcode::Print) return op.operands.size();
    if (bounds == Bounds::Validate && is_access(op.code) && !op.unchecked &&
        kernel.memories[op.target].space == Space::Global)
        return 2;
    return std::nullopt;
}

class Logging final : public Rewriter {
public:
    Logging(Kernel& kernel, Bounds bounds, Layout& layout)
        : Rewriter(kernel), bounds_(bounds), layout_(layout) {}

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::Print) return print(op);
        if (message_operands(kernel(), op, bounds_)) validate(op);
        copy(op);
    }

    void print(const Op& op) {
        Values words;
        for (const Value value : mapped(op.operands)) {
            const Scalar type = value.scalar();
            const Scalar wide = is_signed(type) ? Scalar::I64 : Scalar::U64;
            words.push_back(term(value).cast(is_float(type) ? Scalar::F64 : wide).reinterpret(Scalar::U64));
        }
        log(words, std::bind_front(&PrintFormat::line,
                                   PrintFormat(kernel().formats[op.target], types_of(op.operands))));
    }

    void validate(const Op& op) {
        const Term index = operand(op, 0).cast(Scalar::U64);
        const Term length = term(builder().length(op.target, op.type)).cast(Scalar::U64);
        const std::string subject =
            fmt::format("[VALIDATION {}]: Encountered OOB {} in {}", kernel().name,
                        is_store(op.code) ? "write" : "read", kernel().memories[op.target].name);
        const Term strays = index >= length;
        builder().open();
        log({index, length}, [subject](std::span<const u64> words) {
            return fmt::format("{} at {}, length is {}", subject, words[0], words[1]);
        });
        builder().if_(strays, builder().close());
    }

    void log(const Values& words, Layout::Site site) {
        const auto word = [](u64 bits) { return constant(Scalar::U64, bits); };
        const Term ticket = term(
            builder().atomic(Opcode::AtomicAdd, layout_.parameter, {constant(Scalar::U32, 0), word(1)})[0]);
        const Term fits = ticket < Layout::capacity;
        builder().open();
        const Term entry = ticket.cast(Scalar::U32) * layout_.entry_words + 1;
        builder().store(layout_.parameter, entry, word(layout_.sites.size()));
        for (std::size_t i = 0; i < words.size(); ++i)
            builder().store(layout_.parameter, entry + (1 + i), words[i]);
        builder().if_(fits, builder().close());
        layout_.sites.push_back(std::move(site));
    }

    Bounds bounds_;
    Layout& layout_;
};

} // namespace

void log_messages(Kernel& kernel, Bounds bounds, Layout* layout) {
    walk(kernel.body, [&](const Op& op) {
        if (const std::optional<std::size_t> count = message_operands(kernel, op, bounds))
            layout->entry_words = std::max(layout->entry_words, static_cast<u32>(1 + *count));
    });
    if (layout->entry_words == 0) return;
    layout->parameter =
        add_hidden_parameter(kernel, {.name = "messages", .element = Scalar::U64, .writable = true});
    Logging(kernel, bounds, *layout).run();
}

} // namespace cuberef::passes
