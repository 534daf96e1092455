#include "jit/codegen.hpp"

#include "engine/executable.hpp"
#include "jit/segment.hpp"
#include "jit/symbols.hpp"
#include "jit/tallies.hpp"

namespace cuberef::jit {
namespace {

/// Emits the control flow that the whole cube shares.
class StepEmitter {
public:
    explicit StepEmitter(Cube& cube) : cube_(cube), code_(cube.code) {}

    void emit(const Steps& steps) {
        for (const Step& step : steps)
            std::visit(*this, step.action);
    }

    void operator()(const ir::Op* op) { emit_scalar(cube_, *op); }
    void operator()(const Segment& segment) { emit_segment(cube_, segment); }

    void operator()(const ScalarMoves& scalars) {
        LlvmValues values;
        for (const Move& move : scalars.moves)
            values.push_back(cube_.read(move.source));
        for (std::size_t i = 0; i < values.size(); ++i)
            code_.CreateStore(values[i], cube_.variable(scalars.moves[i].destination));
    }

    void operator()(const Control& control) {
        if (control.op->code == ir::Opcode::If)
            branch(control);
        else if (control.op->code == ir::Opcode::Loop)
            loop(control);
        else
            leave(control);
    }

private:
    llvm::Value* any_active(Slot mask) {
        llvm::Type* bytes = Code::vector_of(code_.getInt8Ty(), cube_.schedule.slot_units);
        return code_.CreateIsNotNull(
            code_.CreateOrReduce(code_.CreateAlignedLoad(bytes, cube_.slot_address(mask), llvm::Align(1))));
    }

    void branch(const Control& control) {
        if (control.masks.empty())
            return code_.either(
                cube_.read(control.op->operands[0]), [&] { emit(control.blocks[0]); },
                [&] { emit(control.blocks[1]); });
        for (std::size_t side = 0; side < 2; ++side)
            code_.when(any_active(control.masks[side]), [&] { emit(control.blocks[side]); });
    }

    void loop(const Control& control) {
        llvm::BasicBlock* head = code_.block("cube_loop");
        llvm::BasicBlock* outer_exit = std::exchange(exit_, code_.block("cube_exit"));
        code_.CreateBr(head);
        code_.SetInsertPoint(head);
        cube_.open_loops.push_back(control.op->location);
        emit(control.blocks[0]);
        cube_.open_loops.pop_back();
        cube_.poll(control.op->location);
        code_.CreateBr(head);
        exit_->moveAfter(&code_.function().back());
        code_.SetInsertPoint(std::exchange(exit_, outer_exit));
    }

    void leave(const Control& control) {
        llvm::Value* leaves = control.masks.empty() ? cube_.read(control.op->operands[0])
                                                    : code_.CreateNot(any_active(control.masks[0]));
        llvm::BasicBlock* leaving = code_.block("cube_leave");
        llvm::BasicBlock* staying = code_.block("cube_stay");
        code_.CreateCondBr(leaves, leaving, staying);
        code_.SetInsertPoint(leaving);
        emit(control.blocks[0]);
        code_.CreateBr(exit_);
        code_.SetInsertPoint(staying);
    }

    Cube& cube_;
    Code& code_;
    llvm::BasicBlock* exit_ = nullptr;
};

} // namespace

void generate(llvm::Module& module, const Schedule& schedule, const Target& target) {
    llvm::IRBuilder<> types(module.getContext());
    auto* signature = llvm::FunctionType::get(
        types.getInt32Ty(), {types.getPtrTy(), types.getPtrTy(), types.getInt64Ty(), types.getInt64Ty()},
        false);
    llvm::Function& function =
        *llvm::Function::Create(signature, llvm::Function::ExternalLinkage, entry_symbol, module);
    function.setDoesNotThrow();
    // Or LLVM splits 512-bit vectors on the CPUs whose own code it keeps to 256.
    const std::string vector_bits = std::to_string(32 * target.lanes);
    function.addFnAttr("prefer-vector-width", vector_bits);
    function.addFnAttr("min-legal-vector-width", vector_bits);
    // Without a frame pointer, LLVM does not align spilled vectors, and they straddle cache lines.
    if (schedule.width > 4) function.addFnAttr("frame-pointer", "all");

    Code code(function, target);
    Cube cube(code, schedule);
    for (const ir::Op* op : schedule.invariants)
        emit_scalar(cube, *op);
    start_tallies(cube);
    cube.for_each_cube([&] { StepEmitter(cube).emit(schedule.steps); });
    commit_tallies(cube);
    cube.leave(engine::finished);
}

} // namespace cuberef::jit
