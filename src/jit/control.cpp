#include "jit/gang.hpp"

#include <utility>

namespace cuberef::jit {
namespace {

using ir::Opcode;

LlvmValues emit_side(Gang& gang, const ir::Op& branch, std::size_t side) {
    for (const ir::Op& op : branch.regions[side].ops)
        emit_op(gang, op);
    return gang.held_as(branch.regions[side].yields, branch.results);
}

/// Each unit's results, from those of both sides.
LlvmValues chosen(Gang& gang, const ir::Op& branch, const LlvmValues& taken, const LlvmValues& other) {
    const ir::Value condition = branch.operands[0];
    LlvmValues held;
    for (const ir::Value result : branch.results)
        for (const u32 part : gang.leaders(result))
            held.push_back(gang.code.where(gang.is_scalar(condition) ? gang.scalar(condition, part)
                                                                     : gang.vector(condition, part),
                                           taken[held.size()], other[held.size()]));
    return held;
}

/// Runs one side for the units that take it, and skips it if there are none. Other units keep what is `held`,
/// or get anything if that is empty.
LlvmValues emit_masked_side(Gang& gang, const ir::Op& branch, std::size_t side, const LlvmValues& held) {
    const Mask outer = std::exchange(gang.mask, gang.narrowed(branch.operands[0], side == 0));
    const auto run = [&] {
        LlvmValues own = emit_side(gang, branch, side);
        if (held.empty()) return own;
        return side == 0 ? chosen(gang, branch, own, held) : chosen(gang, branch, held, own);
    };
    const auto skip = [&] { return held.empty() ? gang.zeros_for(branch.results) : held; };
    // A call spills every vector, which LLVM keeps out of the other path only if that is the likely one.
    const bool calls = llvm::any_of(branch.regions[side].ops,
                                    [](const ir::Op& op) { return info(op.code).tier == ir::Tier::Library; });
    llvm::Value* any = gang.any_active(gang.mask);
    LlvmValues results = calls ? gang.code.choose(gang.code.CreateNot(any), skip, run, true)
                               : gang.code.choose(any, run, skip);
    gang.mask = outer;
    return results;
}

/// Values that reach a block by several edges.
class Merge {
public:
    Merge(Code& code, const char* name) : code_(code), block_(code.block(name)) {}

    llvm::BasicBlock* block() const { return block_; }

    /// Records an edge from where the builder is.
    void arrive(llvm::ArrayRef<llvm::Value*> values) {
        llvm::IRBuilder<> at_start(block_, block_->begin());
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (i == phis_.size()) phis_.push_back(at_start.CreatePHI(values[i]->getType(), 2));
            llvm::cast<llvm::PHINode>(phis_[i])->addIncoming(values[i], code_.GetInsertBlock());
        }
    }

    void jump(llvm::ArrayRef<llvm::Value*> values) {
        arrive(values);
        code_.CreateBr(block_);
    }

    LlvmValues enter() {
        block_->moveAfter(&code_.function().back());
        code_.SetInsertPoint(block_);
        return phis_;
    }

private:
    Code& code_;
    llvm::BasicBlock* block_;
    LlvmValues phis_;
};

/// Where units leave at different times, the loop also carries their mask and the results so far. Its
/// arguments are never blended: units that have left go on computing garbage in them.
class LoopEmitter {
public:
    LoopEmitter(Gang& gang, const ir::Op& loop)
        : gang_(gang), code_(gang.code), loop_(loop), body_(loop.regions[0]), head_(code_, "loop"),
          exit_(code_, "exit"), results_(gang.zeros_for(loop.results)) {
        diverges_ = llvm::any_of(body_.ops, [&](const ir::Op& op) {
            return op.code == Opcode::BreakIf && !gang.is_uniform(op.operands[0]);
        });
    }

    void emit() {
        const Mask outer = gang_.mask;
        const bool ends_soon = loop_.guarded;
        if (ends_soon && gang_.cube.open_loops.empty()) gang_.cube.poll(loop_.location);
        gang_.cube.open_loops.push_back(loop_.location);
        head_.jump(carried(loop_.operands));
        receive(head_.enter());
        for (const ir::Op& op : body_.ops)
            op.code == Opcode::BreakIf ? leave(op) : emit_op(gang_, op);
        gang_.cube.open_loops.pop_back();
        if (!ends_soon) gang_.cube.poll(loop_.location);
        head_.jump(carried(body_.yields));

        const LlvmValues results = exit_.enter();
        gang_.define(loop_.results, results.empty() ? gang_.zeros_for(loop_.results) : results);
        gang_.mask = outer;
    }

private:
    LlvmValues carried(const ir::Values& next) const {
        LlvmValues values = gang_.held_as(next, body_.arguments);
        if (diverges_) {
            values.append(results_);
            values.append(gang_.mask);
        }
        return values;
    }

    void receive(llvm::ArrayRef<llvm::Value*> values) {
        gang_.define(body_.arguments, values);
        if (!diverges_) return;
        gang_.mask = Mask(values.take_back(gang_.parts));
        results_ = LlvmValues(values.drop_back(gang_.parts).take_back(results_.size()));
    }

    /// The results if every active unit left here. One that stays will overwrite its own later.
    LlvmValues results_at(const ir::Op& exit) const {
        const LlvmValues given = gang_.held_as(std::span(exit.operands).subspan(1), loop_.results);
        return diverges_ ? gang_.blend(loop_.results, given, results_) : given;
    }

    void leave(const ir::Op& exit) {
        const ir::Value condition = exit.operands[0];
        llvm::BasicBlock* stays = code_.block("stay");
        if (gang_.is_uniform(condition)) {
            llvm::BasicBlock* leaves = code_.block("leave");
            code_.CreateCondBr(gang_.scalar(condition, 0), leaves, stays);
            code_.SetInsertPoint(leaves);
            exit_.jump(results_at(exit));
        } else {
            results_ = results_at(exit);
            gang_.mask = gang_.narrowed(condition, false);
            llvm::Value* any = gang_.any_active(gang_.mask);
            exit_.arrive(results_);
            code_.CreateCondBr(any, stays, exit_.block());
        }
        code_.SetInsertPoint(stays);
    }

    Gang& gang_;
    Code& code_;
    const ir::Op& loop_;
    const ir::Region& body_;
    Merge head_;
    Merge exit_;
    LlvmValues results_;
    bool diverges_;
};

} // namespace

void emit_branch(Gang& gang, const ir::Op& op) {
    const ir::Value condition = op.operands[0];
    if (gang.is_uniform(condition)) {
        return gang.define(op.results, gang.code.choose(
                                           gang.scalar(condition, 0), [&] { return emit_side(gang, op, 0); },
                                           [&] { return emit_side(gang, op, 1); }));
    }
    // A side without ops goes first, so that nothing is blended where the other is skipped.
    const std::size_t first = op.regions[1].ops.empty() ? 1 : 0;
    const auto after = [&](const LlvmValues& held, std::size_t side) {
        if (!op.regions[side].ops.empty()) return emit_masked_side(gang, op, side, held);
        const LlvmValues own = emit_side(gang, op, side);
        return side == first ? own : chosen(gang, op, own, held);
    };
    gang.define(op.results, after(after({}, first), 1 - first));
}

void emit_loop(Gang& gang, const ir::Op& op) {
    LoopEmitter(gang, op).emit();
}

} // namespace cuberef::jit
