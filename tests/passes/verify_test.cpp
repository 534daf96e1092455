// The rules that only IR built by hand can break. Those that text can break are tested with the parser.
#include "passes/staged.hpp"

#include "ir/builder.hpp"
#include "support/failure.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using namespace ir;
using testing::HasSubstr;

std::string complaint(const std::function<void(Builder&)>& build,
                      const std::function<void(Kernel&)>& damage = {}) {
    Kernel kernel{.name = "k"};
    Builder builder(kernel);
    build(builder);
    builder.finish();
    if (damage) damage(kernel);
    return failure_of([&] { verify(kernel); });
}

void one_value(Builder& builder) {
    builder.apply(Opcode::Not, {builder.builtin(Builtin::UnitPos)});
}

TEST(Verifier, RejectsWhatEscapesItsBlock) {
    EXPECT_THAT(complaint([](Builder& builder) {
                    builder.open();
                    const Value inner = builder.builtin(Builtin::UnitPos);
                    builder.if_(boolean(true), builder.close());
                    builder.apply(Opcode::Not, {inner});
                }),
                HasSubstr("a value is used outside the block that computes it"));
    EXPECT_THAT(complaint([](Builder& builder) {
                    builder.open();
                    const u32 inner = builder.declare("v", boolean(true));
                    builder.if_(boolean(true), builder.close());
                    builder.get(inner);
                }),
                HasSubstr("variable `v` is used outside the block that declares it"));
}

TEST(Verifier, RejectsMisplacedExits) {
    EXPECT_THAT(complaint([](Builder& builder) { builder.statement(Opcode::Continue); }),
                HasSubstr("`continue` is outside any loop"));
    EXPECT_THAT(complaint([](Builder& builder) { builder.break_if(boolean(true)); }),
                HasSubstr("must stand directly in its loop"));
    EXPECT_THAT(complaint([](Builder& builder) {
                    const Values carried = builder.open({Scalar::Bool});
                    builder.statement(Opcode::Return);
                    builder.loop({boolean(true)}, builder.close(carried));
                }),
                HasSubstr("an early exit cannot leave a block that gives a value"));
    EXPECT_THAT(complaint([](Builder& builder) {
                    builder.open();
                    builder.break_if(boolean(true), {boolean(true)});
                    builder.break_if(boolean(true));
                    builder.loop({}, builder.close());
                }),
                HasSubstr("gives the wrong types for its loop's results"));
}

TEST(Verifier, RejectsDamagedOps) {
    EXPECT_THAT(
        complaint(one_value, [](Kernel& kernel) { kernel.body.ops[1].results[0].type = Scalar::F32; }),
        HasSubstr("results have the wrong types"));
    EXPECT_THAT(
        complaint(one_value, [](Kernel& kernel) { kernel.body.ops[1].results = kernel.body.ops[0].results; }),
        HasSubstr("defined twice"));
    EXPECT_THAT(
        complaint(one_value,
                  [](Kernel& kernel) { kernel.body.ops[1].operands[0] = {u64{1} << 40, Scalar::U32}; }),
        HasSubstr("no stray bits"));
    EXPECT_THAT(complaint(one_value, [](Kernel& kernel) { kernel.body.ops[1].operands.clear(); }),
                HasSubstr("`!` takes 1 operand, not 0"));
}

TEST(Verifier, RejectsAnAtomicThatCouldBeMisaligned) {
    EXPECT_THAT(failure_of([] { kernel_around("atomic_add(view::<u64>(out)[0], 1);"); }),
                HasSubstr("cannot view `out` as the wider u64"));
    EXPECT_NO_THROW(kernel_around("atomic_add(view::<f32>(out)[0], 1.0);"));
}

TEST(Verifier, NamesWhatWasNotLowered) {
    EXPECT_THAT(failure_of([] { verify_core(kernel_around("out[0] = 1;")); }),
                HasSubstr("Store was not lowered for the engines"));
}

} // namespace
} // namespace cuberef::test
