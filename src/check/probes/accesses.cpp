#include "check/probes/prober.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

namespace cuberef::check {
namespace {

/// The accesses that asynchronous copies make.
std::unordered_set<const Op*> find_copied(const Region& body, const Sites& sites) {
    std::unordered_set<const Op*> copied;
    bool in_copy = false;
    walk(body, [&](const Op& op) {
        if (in_copy && is_access(op.code)) copied.insert(&op);
        if (op.code == Opcode::Probe && is_copy(sites.probes[op.target].code))
            in_copy = sites.probes[op.target].role == Role::Async;
    });
    return copied;
}

/// Finds the accesses that a conflicting one could meet. On a shared array, the two must be able to run
/// between the same two barriers, which spares the inner loops of most tiled kernels.
class Rivals {
public:
    Rivals(const Kernel& kernel, const Region& body, bool aliased,
           const std::unordered_set<const Op*>& copied)
        : kernel_(kernel), aliased_(aliased) {
        for (const Op* op : copied)
            copied_memories_.insert(op->target);
        u32 unused = 0;
        visit(body, 0, unused);
        std::map<std::pair<u32, u32>, std::set<Opcode>> kinds;
        for (const auto& [op, stretch] : accesses_)
            kinds[arena_of(*op, stretch)].insert(op->code);
        for (const auto& [op, stretch] : accesses_)
            if (std::ranges::any_of(kinds[arena_of(*op, stretch)], std::bind_front(conflict, op->code)))
                rivals_.insert(op);
    }

    bool contains(const Op& op) const { return rivals_.contains(&op); }

private:
    /// A stretch is code that no `sync_cube` divides. Returns the one in which the region ends.
    u32 visit(const Region& region, u32 stretch, u32& after_loop) {
        for (const Op& op : region.ops) {
            if (is_access(op.code)) {
                accesses_.emplace_back(&op, stretch);
            } else if (op.code == Opcode::SyncCube) {
                stretch = new_stretch();
            } else if (op.code == Opcode::BreakIf) {
                join(after_loop, stretch);
            } else if (op.code == Opcode::If) {
                const u32 then = visit(op.regions[0], stretch, after_loop);
                stretch = join(then, visit(op.regions[1], stretch, after_loop));
            } else if (op.code == Opcode::Loop) {
                u32 after = new_stretch();
                join(stretch, visit(op.regions[0], stretch, after));
                stretch = after;
            }
        }
        return stretch;
    }

    u32 new_stretch() { return parents_.emplace_back(parents_.size()); }
    u32 join(u32 a, u32 b) { return parents_[root(b)] = root(a); }
    u32 root(u32 stretch) {
        while (parents_[stretch] != stretch)
            stretch = parents_[stretch] = parents_[parents_[stretch]];
        return stretch;
    }

    std::pair<u32, u32> arena_of(const Op& op, u32 stretch) {
        if (kernel_.memories[op.target].space == Space::Global) return {aliased_ ? ~0U : op.target, 0};
        // A copy can outlast a barrier.
        return {op.target, copied_memories_.contains(op.target) ? 0 : root(stretch)};
    }

    const Kernel& kernel_;
    bool aliased_;
    std::set<u32> copied_memories_;
    std::vector<u32> parents_{0};
    std::vector<std::pair<const Op*, u32>> accesses_;
    std::unordered_set<const Op*> rivals_;
};

class AccessProber final : public Prober {
public:
    AccessProber(Kernel& kernel, Sites& sites, const Plan& plan, bool aliased)
        : Prober(kernel, sites), plan_(plan), copied_(find_copied(old_body(), sites)),
          rivals_(kernel, old_body(), aliased, copied_) {
        decltype(sites.updated) read;
        walk(old_body(), [&](const Op& op) {
            if (!is_access(op.code) || op.target >= sites.parameters) return;
            if (!op.results.empty()) read.set(op.target);
            if (writes(op.code)) sites.updated.set(op.target);
        });
        if (!aliased) sites.updated &= read;
    }

private:
    void rewrite(const Op& op) override {
        if (op.code == Opcode::Probe) {
            const Role role = sites().probes[op.target].role;
            if (role == Role::CopyEnd || (role == Role::Async && !plan_.for_ledger)) return;
        }
        if (is_access(op.code) && as_written(op.target) &&
            kernel().memories[op.target].holds != Holds::BarrierState)
            access(op, kernel().memories[op.target].space);
        copy(op);
    }

    void access(const Op& op, Space space) {
        if (space == Space::Argument) return;
        const Term index = operand(op, 0);
        if (!plan_.for_ledger) find_strays(op, index);
        if (plan_.watches && space == Space::Global && writes(op.code)) probe(site(Role::Watch, op), {index});
        if ((space != Space::Global && space != Space::Shared) || !rivals_.contains(op)) return;
        Values operands{index};
        if (plan_.for_ledger && is_store(op.code)) operands.push_back(hash(operand(op, 1)));
        probe(site_of(Role::Access, op), operands);
    }

    Site site_of(Role role, const Op& op) const {
        Site made = site(role, op);
        made.in_copy = copied_.contains(&op);
        return made;
    }

    void find_strays(const Op& op, Term index) {
        const Term length = term(builder().length(op.target, op.type));
        const Scalar wider = index.scalar() == length.scalar() ? index.scalar() : Scalar::U64;
        const Term wide_index = index.cast(wider);
        probe_if(!(wide_index < length.cast(wider)), site_of(Role::StrayIndex, op),
                 [&] { return Values{index, length}; });
    }

    Term hash(Value value) {
        Term mixed = term(constant(Scalar::U64, 0));
        for (const Value word : bits_of(value)) {
            mixed = mixed * u64{0x9E3779B97F4A7C15};
            mixed = (mixed ^ (mixed >> 29)) + word;
        }
        return mixed;
    }

    const Plan& plan_;
    std::unordered_set<const Op*> copied_;
    Rivals rivals_;
};

} // namespace

void probe_accesses(Kernel& kernel, Sites& sites, const Plan& plan, bool aliased) {
    AccessProber(kernel, sites, plan, aliased).run();
}

} // namespace cuberef::check
