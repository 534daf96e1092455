#include "passes/pipeline.hpp"

#include "passes/align_loops.hpp"
#include "passes/apply_ranges.hpp"
#include "passes/assume_launch.hpp"
#include "passes/atomic_order.hpp"
#include "passes/bound_loops.hpp"
#include "passes/canonicalise_nans.hpp"
#include "passes/checked_io.hpp"
#include "passes/cse.hpp"
#include "passes/fold.hpp"
#include "passes/hoist.hpp"
#include "passes/interior.hpp"
#include "passes/log_strays.hpp"
#include "passes/lower_asynchrony.hpp"
#include "passes/lower_builtins.hpp"
#include "passes/lower_complex.hpp"
#include "passes/lower_composites.hpp"
#include "passes/lower_division.hpp"
#include "passes/lower_exits.hpp"
#include "passes/lower_f32_aliases.hpp"
#include "passes/lower_locals.hpp"
#include "passes/lower_math.hpp"
#include "passes/lower_matrices.hpp"
#include "passes/lower_places.hpp"
#include "passes/lower_planes.hpp"
#include "passes/merge_accesses.hpp"
#include "passes/order_planes.hpp"
#include "passes/pad_rows.hpp"
#include "passes/promote_locals.hpp"
#include "passes/promote_narrow.hpp"
#include "passes/promote_variables.hpp"
#include "passes/remove_dead_code.hpp"
#include "passes/schedule_waits.hpp"
#include "passes/split_lines.hpp"
#include "passes/unroll.hpp"
#include "passes/unroll_vectors.hpp"

#include "ir/float_environment.hpp"

namespace cuberef::passes {
namespace {

class Pipeline {
public:
    Pipeline(ir::Kernel& kernel, const Specialisation& specialisation, const PipelineOptions& options)
        : kernel_(kernel), specialisation_(specialisation), options_(options) {}

    AtomicOrder run_all() {
        to_scalars();
        if (options_.optimise && options_.ask) specialise();
        if (options_.for_gpu) {
            tidy();
            run("apply_ranges", apply_ranges, specialisation_.units());
            return atomic_order(kernel_, specialisation_, failures_.parameter);
        }
        if (options_.optimise) expand_loops(options_.ask);
        // After unrolling, so that a loop's size is judged as written.
        run("lower_math", lower_math);
        if (options_.optimise) optimise();
        run("lower_locals", lower_locals, specialisation_.units());
        if (options_.optimise) tidy();
        AtomicOrder order = atomic_order(kernel_, specialisation_, failures_.parameter);
        order.planes |= options_.planes_take_turns;
        if (run("schedule_waits", schedule_waits, specialisation_, &order, failure_log()) ||
            (order.planes && run("order_planes", order_planes, options_.planes_take_turns))) {
            run("promote_variables", promote_variables);
            tidy();
        }
        // Last, since any other pass may move or merge floats.
        run("canonicalise_nans", canonicalise_nans);
        return order;
    }

    const MessageLogLayout& messages() const { return messages_; }
    const FailureLogLayout& failures() const { return failures_; }

private:
    FailureLogLayout* failure_log() { return options_.logs_failures ? &failures_ : nullptr; }

    template <class Pass, class... Arguments>
    bool run(std::string_view name, Pass pass, const Arguments&... arguments) {
        bool changed = true;
        if constexpr (std::is_void_v<decltype(pass(kernel_, arguments...))>)
            pass(kernel_, arguments...);
        else
            changed = pass(kernel_, arguments...);
        if (options_.observe) options_.observe(name, kernel_);
        return changed;
    }

    void reach(Stage stage) {
        if (options_.instrument) options_.instrument(stage, kernel_);
    }

    /// Each of these may emit what a later one lowers.
    void to_scalars() {
        const OwnMemories own(kernel_);
        reach(Stage::AsWritten);
        if (!options_.for_gpu) kernel_.value_names.clear();
        run("lower_places", lower_places);
        run("lower_matrices", lower_matrices, specialisation_);
        run("lower_asynchrony", lower_asynchrony, failure_log());
        run("lower_exits", lower_exits);
        run("promote_variables", promote_variables);
        reach(Stage::PlainAccesses);
        run("log_messages", log_messages, specialisation_.bounds, &messages_);
        if (specialisation_.bounds == Bounds::Strict && options_.logs_failures)
            run("log_strays", log_strays, own, &failures_);
        run("unroll_vectors", unroll_vectors, specialisation_.widest_line);
        run("checked_io", checked_io, specialisation_.bounds);
        run("lower_planes", lower_planes, specialisation_.plane);
        run("lower_builtins", lower_builtins, specialisation_);
        run("split_lines", split_lines);
        reach(Stage::Scalars);
        run("lower_f32_aliases", lower_f32_aliases);
        run("lower_composites", lower_composites);
        run("lower_complex", lower_complex);
        run("promote_narrow", promote_narrow);
    }

    void specialise() {
        // `#[unroll]` fails past a limit, so it must not apply to counts that only this launch has.
        if (ir::contains(kernel_.body, [](const ir::Op& op) { return op.unroll; })) {
            expand_loops({});
            ir::walk(kernel_.body, [](ir::Op& op) { op.unroll = false; });
        }
        run("assume_sizes", assume_sizes, options_.ask);
    }

    /// Unrolling makes constants, which decide inner loops and put local arrays in registers.
    void expand_loops(const AskLaunch& ask) {
        constexpr int most_rounds = 12;
        for (int round = 0; round < most_rounds; ++round) {
            run("fold", fold);
            run("remove_dead_code", remove_dead_code);
            if (ask && run("assume_contents", assume_contents, specialisation_, ask)) continue;
            if (run("promote_locals", promote_locals))
                run("promote_variables", promote_variables);
            else if (!run("unroll", unroll) && !run("align_loops", align_loops, specialisation_.units()))
                break;
        }
    }

    void optimise() {
        tidy();
        run("lower_division", lower_division, specialisation_);
        // Only a guarded load can move, so guards are dropped afterwards.
        run("hoist", hoist, specialisation_);
        run("cse", cse, specialisation_);
        run("bound_loops", bound_loops, specialisation_.units());
        run("apply_ranges", apply_ranges, specialisation_.units());
    }

    void tidy() {
        run("fold", fold);
        run("cse", cse, specialisation_);
        run("remove_dead_code", remove_dead_code);
    }

    ir::Kernel& kernel_;
    const Specialisation& specialisation_;
    const PipelineOptions& options_;
    MessageLogLayout messages_;
    FailureLogLayout failures_;
};

} // namespace

Lowered lower(ir::Kernel kernel, const Specialisation& specialisation, const PipelineOptions& options) {
    const ir::DefaultFloatEnvironment environment;
    Pipeline pipeline(kernel, specialisation, options);
    const AtomicOrder order = pipeline.run_all();
    return {std::move(kernel), specialisation, order, pipeline.messages(), pipeline.failures()};
}

Lowered with_whole_rows(Lowered lowered, u32 width) {
    Dim3& dim = lowered.specialisation.dim;
    const u32 row = padded_row(lowered.kernel, dim, width);
    if (row == dim.x) return lowered;
    pad_rows(lowered.kernel, dim, row);
    dim.x = row;
    fold(lowered.kernel);
    hoist(lowered.kernel, lowered.specialisation);
    remove_dead_code(lowered.kernel);
    return lowered;
}

Lowered for_vectors(Lowered lowered, u32 width) {
    const ir::DefaultFloatEnvironment environment;
    lowered = with_whole_rows(std::move(lowered), width);
    version_interior(lowered, width);
    unroll_rows(lowered);
    merge_accesses(lowered);
    return lowered;
}

} // namespace cuberef::passes
