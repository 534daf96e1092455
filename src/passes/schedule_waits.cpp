// The kernel runs in rounds. A unit stops when its spin is stuck, and at a cube barrier. It also stops at
// the end of an If or Loop in which another unit of its plane has stopped, so that planes stay together.
// After a round in which nobody has moved, such units go on alone, and `sync_plane` is then a real stop.
// If still nobody moves, that is a deadlock.

#include "passes/schedule_waits.hpp"

#include "passes/async/barriers.hpp"
#include "passes/cooperation.hpp"
#include "passes/loops.hpp"
#include "passes/promote_variables.hpp"
#include "passes/resumable.hpp"
#include "passes/spins.hpp"

#include <map>

namespace cuberef::passes {
namespace {

using Log = FailureLogLayout;

/// Why a unit has stopped.
enum Reason : u8 { spinning, spinning_busily, joining, at_plane_barrier, at_cube_barrier, finished };

/// What the units of a cube tell each other after a round: that for at least one of them, it holds.
enum Vote : u8 { has_moved, is_unfinished, is_short_of_barrier, is_busy, vote_count };

class WaitRounds final : public Resumable {
public:
    WaitRounds(Kernel& kernel, Log* log) : Resumable(kernel), log_(log) {}

private:
    bool has_stop(const Op& op) override {
        if (op.regions.empty())
            return op.code == Opcode::Suspend || op.code == Opcode::SyncPlane || is_barrier(op);
        const auto [entry, is_new] = joins_.try_emplace(&op);
        if (is_new)
            entry->second = contains(op, [](const Op& inner) { return inner.code == Opcode::Suspend; });
        return entry->second;
    }

    void stop(const Op& op) override {
        const Term arrives = running();
        const Term here = word(next_stop() + stopped);
        Reason reason = joining;
        if (op.code == Opcode::Suspend) {
            reason = op.operands[2].is(1) ? spinning_busily : spinning;
            suspend(op);
        } else if (op.code == Opcode::SyncPlane) {
            reason = at_plane_barrier;
            note_wait({Log::Wait::Kind::Plane, op.location, "sync_plane"});
            pause(get(apart_), boolean(false));
            when(running(), [&] { copy(op); });
        } else if (is_barrier(op)) {
            reason = at_cube_barrier;
            note_wait({Log::Wait::Kind::Cube, op.location, std::string(info(op.code).spelling)});
            pause(boolean(true), boolean(false));
        } else {
            join(op);
        }
        if (op.code != Opcode::Suspend) raise(moved_, arrives);
        builder().set(reason_, select(equal(place(), here), u32{reason}, get(reason_)));
    }

    void suspend(const Op& op) {
        const Memory& polled = kernel().memories[op.target];
        const bool barrier = polled.holds == Holds::BarrierState;
        if (barrier) barrier_stops_[op.target].push_back(next_stop());
        note_wait({barrier ? Log::Wait::Kind::Barrier : Log::Wait::Kind::Flag, op.location, polled.name,
                   polled.length / async::barrier_words});
        recall(op.operands);
        const Term stuck = operand(op, 0);
        const Term arrives = running();
        raise(moved_, arrives & !stuck);
        builder().set(polled_, select(arrives, operand(op, 1), get(polled_)));
        pause(stuck, boolean(false));
    }

    void join(const Op& op) {
        const u32 count = stops_inside(op);
        const Term one_is_inside = in_plane(place() - (stopped + next_stop() - count) < count);
        const Term resumes = equal(place(), next_stop());
        const Term stays = one_is_inside & get(patient_);
        const Term leaves = resumes & !stays;
        raise(moved_, leaves);
        raise(apart_, leaves & one_is_inside);
        pause(one_is_inside, stays);
    }

    void end_round() override {
        const Term ends = running();
        raise(moved_, ends);
        builder().set(reason_, select(ends, u32{finished}, get(reason_)));
        set_place(select(ends, stopped, place()));
        const Term reason = get(reason_);
        const Term plane_is_behind = in_plane(reason <= u32{joining});
        const Term apart = in_plane(get(apart_));
        builder().set(apart_, apart & plane_is_behind);

        const auto votes = poll({get(moved_), reason < u32{finished}, reason < u32{at_cube_barrier},
                                 equal(reason, u32{spinning_busily})});
        builder().break_if(!votes[is_unfinished]);
        const Term barrier_opens = !votes[is_short_of_barrier];
        const Term progress = votes[has_moved] | barrier_opens;
        const Term may_go_on = progress | get(patient_);
        const Term deadlock = !(may_go_on | votes[is_busy]);
        if (log_) when(deadlock & (reason < u32{finished}), [&] { log_wait(*log_); });
        builder().break_if(deadlock);

        builder().set(patient_, progress | !get(patient_));
        builder().set(moved_, boolean(false));
        const Term passes_cube = equal(reason, u32{at_cube_barrier}) & barrier_opens;
        const Term passes_plane = select(equal(reason, u32{at_plane_barrier}), !plane_is_behind, passes_cube);
        const Term resumes = (reason <= u32{joining}) | passes_plane;
        set_place(select(resumes, place() - stopped, place()));
    }

    /// A vote is the round's number. Rounds alternate between two rows, so one barrier is enough.
    std::vector<Term> poll(const std::array<Term, vote_count>& own) {
        const u32 votes = builder().add_memory({"votes", Space::Shared, Scalar::U32, u64{2} * vote_count});
        const Term round = get(round_);
        const Term row = (round & 1) * u32{vote_count};
        for (u32 i = 0; i < vote_count; ++i)
            when(own[i], [&] {
                builder().append({.code = Opcode::StoreLanes, .target = votes, .operands = {row + i, round}});
            });
        builder().statement(Opcode::SyncCube);
        std::vector<Term> results;
        results.reserve(vote_count);
        for (u32 i = 0; i < vote_count; ++i)
            results.push_back(equal(load(votes, row + i), round));
        builder().set(round_, round + 1);
        return results;
    }

    void note_wait(Log::Wait wait) {
        if (!log_) return;
        log_->waits.resize(next_stop() + 1);
        log_->waits.back() = std::move(wait);
    }

    void log_wait(const Log& log) {
        const Term first =
            term(builder().builtin(Builtin::UnitPos)) * u32{Log::unit_words} + log.first_unit_word();
        const auto write = [&](Log::UnitWord which, Term value) {
            log_failure(builder(), log.parameter.value_or(0), first + u32{which}, value.cast(Scalar::U32));
        };
        const Term stop = place() - stopped;
        log_failure(builder(), log.parameter.value_or(0), word(Log::deadlock_word), word(0));
        write(Log::wait_word, stop);
        Term index = select(get(reason_) < u32{joining}, get(polled_), 0);
        for (const auto& entry : barrier_stops_) {
            Term waits_here = term(boolean(false));
            for (const u32 number : entry.second)
                waits_here = waits_here | equal(stop, number);
            const Term barrier = get(polled_) / u32{async::barrier_words};
            index = select(waits_here, barrier, index);
            when(waits_here, [&] {
                const auto field = [&](u32 which) {
                    return load(entry.first, barrier * u32{async::barrier_words} + which);
                };
                const Term expected = field(async::expected_word);
                const Term phase = field(async::phase_word);
                const Term due = (phase + 1) * expected;
                write(Log::expected_word, expected);
                write(Log::pending_word, due - field(async::arrived_word));
                write(Log::bytes_word, field(async::bytes_word));
                write(Log::phase_word, phase);
            });
        }
        write(Log::index_word, index);
    }

    Term load(u32 memory, Term index) {
        return term(builder().append({.code = Opcode::LoadLanes,
                                      .type = kernel().memories[memory].element,
                                      .guarded = true,
                                      .target = memory,
                                      .operands = {index}})[0]);
    }

    Term word(u32 value) { return term(constant(Scalar::U32, value)); }
    Term get(u32 variable) { return term(builder().get(variable)); }
    void raise(u32 flag, Term condition) { builder().set(flag, condition | get(flag)); }
    static Term in_plane(Term condition) { return unequal(condition.apply(Opcode::PlaneMask), 0); }

    Log* log_;
    std::unordered_map<const Op*, bool> joins_;
    /// By the memory that holds the barriers.
    std::map<u32, std::vector<u32>> barrier_stops_;
    u32 reason_ = builder().declare("reason", word(spinning));
    u32 polled_ = builder().declare("polled", word(0));
    u32 round_ = builder().declare("round", word(0));
    u32 moved_ = builder().declare("moved", boolean(false));
    /// Units still wait for the rest of their plane at the end of an If or Loop.
    u32 patient_ = builder().declare("patient", boolean(true));
    /// Some of this plane's units have gone on without the others.
    u32 apart_ = builder().declare("apart", boolean(false));
};

} // namespace

bool schedule_waits(Kernel& kernel, const Specialisation& specialisation, AtomicOrder* order, Log* failures) {
    const Spins spins = find_spins(kernel, specialisation);
    if (spins.empty()) return false;
    order->planes = true;
    for (const auto& [loop, spin] : spins)
        for (const Op* read : spin.reads)
            order->cubes |= kernel.memories[read->target].space == Space::Global;
    if (failures) failure_parameter(kernel, *failures);
    mark_spins(kernel, spins);
    promote_variables(kernel);
    WaitRounds(kernel, failures).run();
    return true;
}

} // namespace cuberef::passes
