#include "jit/loader.hpp"

#include "ir/math_library.hpp"
#include "jit/checked.hpp"
#include "jit/symbols.hpp"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/Support/SmallVectorMemoryBuffer.h>

#include <mutex>

namespace cuberef::jit {
namespace {

namespace orc = llvm::orc;

std::shared_ptr<orc::LLJIT> new_session() {
    std::shared_ptr<orc::LLJIT> session =
        checked(orc::LLJITBuilder().setPlatformSetUp(orc::setUpInactivePlatform).create());
    orc::SymbolMap functions;
    for (std::size_t i = 0; i < ir::op_table.size(); ++i) {
        const auto code = static_cast<ir::Opcode>(i);
        if (info(code).tier == ir::Tier::Library)
            functions[session->mangleAndIntern(library_symbol(code))] = {
                orc::ExecutorAddr::fromPtr(ir::library_function(code)),
                llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
    }
    checked(session->getProcessSymbolsJITDylib()->define(orc::absoluteSymbols(std::move(functions))));
    return session;
}

/// The kernels alive at one time share a session, and the last one ends it.
std::shared_ptr<orc::LLJIT> shared_session() {
    static std::mutex mutex;
    static std::weak_ptr<orc::LLJIT> current;
    const std::scoped_lock lock(mutex);
    std::shared_ptr<orc::LLJIT> session = current.lock();
    if (!session) current = session = new_session();
    return session;
}

class LoadedKernel final : public engine::Executable {
public:
    explicit LoadedKernel(std::size_t scratch_bytes)
        : scratch_bytes_(scratch_bytes), library_(checked(session_->createJITDylib(unique_name()))) {}
    ~LoadedKernel() override { llvm::consumeError(session_->getExecutionSession().removeJITDylib(library_)); }
    LoadedKernel(const LoadedKernel&) = delete;
    LoadedKernel& operator=(const LoadedKernel&) = delete;

    void link(llvm::SmallVector<char, 0> object) {
        checked(session_->addObjectFile(
            library_, std::make_unique<llvm::SmallVectorMemoryBuffer>(std::move(object), false)));
        entry_ = checked(session_->lookup(library_, entry_symbol)).toPtr<Entry>();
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
    std::shared_ptr<orc::LLJIT> session_ = shared_session();
    orc::JITDylib& library_;
    Entry entry_ = nullptr;
};

} // namespace

std::unique_ptr<engine::Executable> load(llvm::SmallVector<char, 0> object, std::size_t scratch_bytes) {
    auto kernel = std::make_unique<LoadedKernel>(scratch_bytes);
    kernel->link(std::move(object));
    return kernel;
}

} // namespace cuberef::jit
