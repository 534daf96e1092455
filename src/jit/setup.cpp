#include "jit/setup.hpp"

#include <cuberef/error.hpp>

#include <llvm-c/Core.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>

#include <memory>
#include <mutex>

namespace cuberef::jit {
namespace {

// LLVM's frames have no clean-ups, so what they own is leaked. That is better than the end of the host.
[[noreturn]] void fail(const char* reason) {
    throw LaunchError(std::string("error: the JIT failed: ") + reason);
}

void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void*) {
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
    const std::unique_ptr<char, void (*)(char*)> text(LLVMGetDiagInfoDescription(diagnostic),
                                                      LLVMDisposeMessage);
    fail(text.get());
}

} // namespace

void set_up_llvm() {
    static std::once_flag done;
    std::call_once(done, [] {
        llvm::install_fatal_error_handler([](void*, const char* reason, bool) { fail(reason); });
        llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
        llvm::InitializeNativeTarget();
        llvm::InitializeNativeTargetAsmPrinter();
    });
}

void throw_errors_of(llvm::LLVMContext& context) {
    LLVMContextSetDiagnosticHandler(reinterpret_cast<LLVMContextRef>(&context), on_diagnostic, nullptr);
}

} // namespace cuberef::jit
