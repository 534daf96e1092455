#pragma once

#include "check/checker.hpp"
#include "runtime/execution.hpp"

namespace cuberef::runtime {

/// Compiles and runs what the checker asks for.
class CheckedRunner final : public check::Runner {
public:
    CheckedRunner(KernelState& kernel, const passes::Specialisation& specialisation, Execution& execution,
                  Seconds& compile_time)
        : kernel_(kernel), specialisation_(specialisation), execution_(execution),
          compile_time_(compile_time) {}

    const check::Sites& prepare(const check::Plan& plan) override {
        prepared_ = &kernel_.checked_variant(specialisation_, plan, compile_time_);
        prepared_->variant.code(Engine::Interp, {}, compile_time_);
        return prepared_->sites;
    }

    void run(interp::Observers& observers, bool on_one_thread) override {
        execution_.run(prepared_->variant, &observers, on_one_thread);
    }

private:
    KernelState& kernel_;
    passes::Specialisation specialisation_;
    Execution& execution_;
    Seconds& compile_time_;
    CheckedVariant* prepared_ = nullptr;
};

} // namespace cuberef::runtime
