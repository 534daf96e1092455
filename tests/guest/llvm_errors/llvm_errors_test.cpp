#include "jit/machine.hpp"
#include "runtime/on_device.hpp"

#include <llvm-c/Core.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/ErrorHandling.h>

namespace cuberef::test {
namespace {

/// Generates code for a function that calls what `declare` gives. No kernel should lead to such errors.
void compile_call(const std::function<LLVMValueRef(LLVMModuleRef, LLVMTypeRef)>& declare) {
    const jit::Machine& machine = jit::Machine::of_this_thread();
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> owned = machine.new_module(context);
    LLVMModuleRef module = llvm::wrap(owned.get());
    LLVMTypeRef type = LLVMFunctionType(LLVMVoidTypeInContext(llvm::wrap(&context)), nullptr, 0, 0);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(llvm::wrap(&context));
    LLVMPositionBuilderAtEnd(
        builder, LLVMAppendBasicBlockInContext(llvm::wrap(&context), LLVMAddFunction(module, "f", type), ""));
    LLVMBuildCall2(builder, type, declare(module, type), nullptr, 0, "");
    LLVMBuildRetVoid(builder);
    LLVMDisposeBuilder(builder);
    machine.emit(*owned, false);
}

class LlvmErrors : public testing::Test {
    void SetUp() override { testing::internal::CaptureStderr(); }

    void TearDown() override {
        std::array<u32, 1> out{};
        Device({.engine = Engine::Jit, .cache = false})
            .launch(parse("kernel k(out: mut [u32]) { out[0] = 5; }"), 1, 1, out);
        EXPECT_EQ(out[0], 5);
        EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    }
};

TEST_F(LlvmErrors, AFatalOneIsThrown) {
    const auto of_another_cpu = [](LLVMModuleRef module, LLVMTypeRef type) {
        return LLVMAddFunction(module, "llvm.amdgcn.s.barrier", type);
    };
    EXPECT_THAT([&] { compile_call(of_another_cpu); }, fails_with<LaunchError>("Cannot select"));
}

TEST_F(LlvmErrors, ADiagnosedOneIsThrown) {
    const auto forbidden = [](LLVMModuleRef module, LLVMTypeRef type) {
        LLVMValueRef function = LLVMAddFunction(module, "g", type);
        LLVMAddTargetDependentFunctionAttr(function, "dontcall-error", "on purpose");
        return function;
    };
    EXPECT_THAT([&] { compile_call(forbidden); }, fails_with<LaunchError>("on purpose"));
}

TEST_F(LlvmErrors, ALackOfMemoryIsThrown) {
    jit::Machine::of_this_thread();
    EXPECT_THROW(llvm::report_bad_alloc_error("none left"), std::bad_alloc);
}

} // namespace
} // namespace cuberef::test
