#include "jit/loader.hpp"

#include "ir/math_library.hpp"
#include "jit/checked.hpp"
#include "jit/setup.hpp"
#include "jit/symbols.hpp"

#include <llvm/ExecutionEngine/Orc/ExecutionUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/Support/MemoryBuffer.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include <mutex>

namespace cuberef::jit {
namespace {

namespace orc = llvm::orc;

/// ORC's linker alone. An LLJIT would also set up a compiler, which takes longer than linking does.
struct Session {
    Session() {
        // Nothing may be printed, and the lookup that fails gives the error too.
        symbols.setErrorReporter(llvm::consumeError);
        orc::SymbolMap functions;
        for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
            const auto code = static_cast<ir::Opcode>(i);
            if (info(code).tier == ir::Tier::Library)
                functions[symbols.intern(library_symbol(code))] = {
                    orc::ExecutorAddr::fromPtr(ir::library_function(code)),
                    llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
        }
        checked(host.define(orc::absoluteSymbols(std::move(functions))));
        host.addGenerator(checked(orc::DynamicLibrarySearchGenerator::GetForCurrentProcess('\0')));
    }
    ~Session() { llvm::consumeError(symbols.endSession()); }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    orc::ExecutionSession symbols{checked(orc::SelfExecutorProcessControl::Create())};
    orc::ObjectLinkingLayer linker{symbols};
    orc::JITDylib& host = symbols.createBareJITDylib("host");
};

/// The kernels alive at one time share a session, and the last one ends it.
std::shared_ptr<Session> shared_session() {
    static std::mutex mutex;
    static std::weak_ptr<Session> current;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<Session> session = current.lock();
    if (!session) current = session = std::make_shared<Session>();
    return session;
}

class LoadedKernel final : public engine::Executable {
public:
    explicit LoadedKernel(std::size_t scratch_bytes)
        : scratch_bytes_(scratch_bytes), library_(session_->symbols.createBareJITDylib(unique_name())) {
        library_.addToLinkOrder(session_->host);
    }
    ~LoadedKernel() override { llvm::consumeError(session_->symbols.removeJITDylib(library_)); }
    LoadedKernel(const LoadedKernel&) = delete;
    LoadedKernel& operator=(const LoadedKernel&) = delete;

    void link(const std::string& object) {
        checked(session_->linker.add(library_, llvm::MemoryBuffer::getMemBufferCopy(object)));
        entry_ = checked(session_->symbols.lookup({&library_}, entry_symbol)).getAddress().toPtr<Entry>();
    }

    std::size_t scratch_bytes() const override { return scratch_bytes_; }

    u32 run(const engine::Frame& frame, std::byte* scratch, u64 first, u64 last) const override {
        return first < last ? entry_(&frame, scratch, first, last) : engine::finished;
    }

private:
    using Entry = u32 (*)(const engine::Frame*, std::byte*, u64, u64);

    static std::string unique_name() {
        static std::atomic<u64> count;
        return "kernel " + std::to_string(++count);
    }

    std::size_t scratch_bytes_;
    std::shared_ptr<Session> session_ = shared_session();
    orc::JITDylib& library_;
    Entry entry_ = nullptr;
};

} // namespace

std::unique_ptr<engine::Executable> load(const Object& object) {
    set_up_llvm();
    auto kernel = std::make_unique<LoadedKernel>(object.scratch_bytes);
    kernel->link(object.bytes);
    return kernel;
}

} // namespace cuberef::jit
