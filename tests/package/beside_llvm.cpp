// A host with an LLVM of its own. The two JITs take turns, and the host's error handler stays its own.

#include <cuberef/device.hpp>
#include <cuberef/program.hpp>

#include <llvm-c/Core.h>
#include <llvm-c/ErrorHandling.h>
#include <llvm-c/ExecutionEngine.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/ErrorHandling.h>

#include <cstdio>
#include <cstdlib>

using namespace cuberef;

namespace {

u32 through_the_hosts_jit(u32 value) {
    LLVMContextRef context = LLVMContextCreate();
    LLVMModuleRef module = LLVMModuleCreateWithNameInContext("host", context);
    LLVMTypeRef word = LLVMInt32TypeInContext(context);
    LLVMValueRef square = LLVMAddFunction(module, "square", LLVMFunctionType(word, &word, 1, 0));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(context, square, ""));
    LLVMBuildRet(builder, LLVMBuildMul(builder, LLVMGetParam(square, 0), LLVMGetParam(square, 0), ""));
    LLVMDisposeBuilder(builder);

    LLVMExecutionEngineRef engine = nullptr;
    char* error = nullptr;
    if (LLVMCreateMCJITCompilerForModule(&engine, module, nullptr, 0, &error) != 0) {
        std::puts(error);
        std::exit(1);
    }
    // NOLINTNEXTLINE(performance-no-int-to-ptr): that is how LLVM gives it
    const u32 result = reinterpret_cast<u32 (*)(u32)>(LLVMGetFunctionAddress(engine, "square"))(value);
    LLVMDisposeExecutionEngine(engine);
    LLVMContextDispose(context);
    return result;
}

u32 through_our_jit(u32 value) {
    const Kernel root =
        Program::parse("kernel k(x: mut [u32]) { x[0] = round(powf(x[0] as f64, 0.5)) as u32 + 1; }")
            .kernel();
    std::array x{value};
    Device({.engine = Engine::Jit, .cache = false}).launch(root, 1, 1, x);
    return x[0];
}

} // namespace

int main() {
    LLVMLinkInMCJIT();
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInstallFatalErrorHandler([](const char* reason) {
        std::puts(reason);
        std::exit(0);
    });
    u32 value = 3;
    for (int turn = 0; turn < 4; ++turn)
        value = through_our_jit(through_the_hosts_jit(value));
    if (value != 7) return 1;
    llvm::report_fatal_error("both JITs work, beside LLVM " LLVM_VERSION_STRING);
}
