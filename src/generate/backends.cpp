#include "generate/backends.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace cuberef::generate {
namespace {

/// Tries a backend on small kernels. Some say what they lack only when they are launched.
class Probe {
public:
    explicit Probe(Backend& backend) : backend_(backend) {}

    /// `body` may use the buffer `x`.
    bool lacks(Scalar element, std::string_view body, u32 units = 64) {
        if (has_failed_) return false;
        const Program program = Program::parse(
            fmt::format("kernel probe(x: mut [{}]) {{ {} }} launch cubes(1) dim({}) {{ x = zeros(64); }}",
                        to_string(element), body, units));
        try {
            const Job job = Job::from(program);
            if (!backend_.lacks(job).empty()) return true;
            backend_.launch(job);
            return false;
        } catch (const Unsupported&) {
            return true;
        } catch (const InputError&) {
            throw;
        } catch (const std::exception&) {
            // The cases will show it.
            has_failed_ = true;
            return false;
        }
    }

private:
    Backend& backend_;
    bool has_failed_ = false;
};

void remove_what_it_lacks(Backend& backend, Scope& scope) {
    using enum Scalar;
    Probe probe(backend);
    for (std::size_t i = 0; i < scalar_table.size(); ++i) {
        const auto type = static_cast<Scalar>(i);
        if (type == Bool || type == U32 || type == I32 || !scope.has(type)) continue;
        const std::string body = is_in(type, family::real | family::complex)
                                     ? "x[UNIT_POS] = x[UNIT_POS] * x[UNIT_POS];"
                                     : fmt::format("x[UNIT_POS] = UNIT_POS as {};", to_string(type));
        const bool has_no_ops = is_complex(type) && !scope.features.complex[0];
        if (probe.lacks(type, has_no_ops ? "" : body)) scope.remove(type);
    }
    const auto remove_if_lacked = [&](std::string_view group, std::string_view body) {
        if (probe.lacks(U32, body)) scope.remove(group);
    };
    remove_if_lacked("planes", "x[UNIT_POS] = plane_sum(UNIT_POS);");
    remove_if_lacked("atomics", "atomic_add(x[0], 1);");
    remove_if_lacked("barriers", "sync_cube();");
    if (scope.has(ir::Opcode::BarrierInit))
        remove_if_lacked("async", "shared b: barrier; if UNIT_POS == 0 { barrier_init(b, 1); }");
    remove_if_lacked("print", "print(\"%u\", UNIT_POS);");
    if (scope.has(F32) && (scope.features.any_matrix || !scope.features.cmma.empty())) {
        const ir::MatrixShape shape =
            scope.features.any_matrix ? ir::MatrixShape{16, 16, 16} : scope.features.cmma[0].shape;
        remove_if_lacked("matrices", fmt::format("matrix c: Accumulator<f32, {}, {}, {}>; cmma_fill(c, 0);",
                                                 shape.m, shape.n, shape.k));
    }

    for (const Scalar type : {I8, U8, I16, U16, I64, U64, F16, BF16, F32, Flex32, F64})
        if (scope.has_atomics(type) && probe.lacks(type, "atomic_add(x[0], 1);"))
            scope.missing_atomics.set(static_cast<std::size_t>(type));
    u32& units = scope.profile.units_per_cube;
    while (units > 256 && probe.lacks(U32, "x[UNIT_POS] = 1;", units))
        units /= 2;
}

} // namespace

Backends::Backends(const Open& open, const std::vector<u32>& planes, unsigned threads,
                   bool varies_specialisation)
    : threads_(threads), varies_specialisation_(varies_specialisation) {
    const auto add = [&](Setting setting, std::size_t count) {
        for (count = std::min<std::size_t>(threads, count); count > 0; --count) {
            std::unique_ptr<Backend> backend = open(setting);
            const BackendTraits traits = backend->traits();
            const u32 plane = traits.plane > 0 ? traits.plane : runtime::find_profile(traits.profile).plane;
            slots_.push_back({std::move(backend), {plane, setting.specialise}});
        }
    };
    std::map<u32, std::size_t> shares;
    for (const u32 plane : planes)
        ++shares[plane];
    for (const auto& [plane, share] : shares) {
        // Twice its share of the threads, so that they seldom wait.
        const std::size_t wanted = 2 * threads * share / planes.size();
        add({plane}, 2 + wanted);
        if (varies_specialisation) add({plane, false}, 1 + wanted / 4);
        planes_.insert(planes_.end(), share, slots_.back().setting.plane);
    }
}

Scope Backends::scope() {
    Backend& backend = *slots_.front().backend;
    const BackendTraits traits = backend.traits();
    Scope scope(traits.profile);
    scope.planes = planes_;
    if (traits.bounds != Bounds::Checked && traits.bounds != Bounds::Validate)
        scope.remove(FindingKind::OutOfBounds);
    scope.ordered_atomics = !std::ranges::contains(traits.freedoms, Freedom::AtomicOrder);
    scope.f64_functions = !std::ranges::contains(traits.freedoms, Freedom::F64Functions);
    remove_what_it_lacks(backend, scope);
    return scope;
}

void Backends::with(Setting setting, const std::function<void(Backend&)>& use) {
    std::unique_lock lock(mutex_);
    auto found = slots_.end();
    freed_.wait(lock, [&] {
        found = std::ranges::find_if(
            slots_, [&](const Slot& slot) { return slot.setting == setting && !slot.is_busy; });
        return found != slots_.end();
    });
    found->is_busy = true;
    lock.unlock();
    const auto give_back = [this](Slot* slot) {
        const std::scoped_lock held(mutex_);
        slot->is_busy = false;
        freed_.notify_all();
    };
    const std::unique_ptr<Slot, decltype(give_back)> loan(&*found, give_back);
    use(*loan->backend);
}

} // namespace cuberef::generate
