#include "jit/cube.hpp"

#include "engine/executable.hpp"
#include "jit/fresh_arrays.hpp"

#include <llvm/IR/MDBuilder.h>

#include <numeric>
#include <utility>

namespace cuberef::jit {
namespace {

enum Parameter : unsigned { frame, scratch, first_cube, last_cube };

llvm::Value* constant_bytes(Code& code, llvm::Constant* contents) {
    auto* global = new llvm::GlobalVariable(*code.function().getParent(), contents->getType(), true,
                                            llvm::GlobalValue::PrivateLinkage, contents);
    global->setAlignment(llvm::Align(engine::scratch_alignment));
    return global;
}

} // namespace

Cube::Cube(Code& builder, const Schedule& plan)
    : code(builder), schedule(plan),
      zeros_(constant_bytes(code, llvm::ConstantAggregateZero::get(llvm::ArrayType::get(
                                      code.getInt8Ty(), max_line_lanes * sizeof(c64))))) {
    code.function().addParamAttr(scratch, llvm::Attribute::NoAlias);
    code.function().addDereferenceableParamAttr(scratch, schedule.scratch_bytes + 1);
    for (u32 number = 0; number < kernel().memories.size(); ++number) {
        arrays_.push_back(bind(number));
        write_only_.push_back(kernel().memories[number].space == ir::Space::Global &&
                              !specialisation().aliased);
    }
    ir::walk(kernel().body, [&](const ir::Op& op) {
        if (is_load(op.code) || is_atomic(op.code)) write_only_[op.target] = false;
    });
    for (unsigned axis = 0; axis < 3; ++axis)
        count_[axis] = code.CreateLoad(code.getInt32Ty(),
                                       frame_field(offsetof(engine::Frame, cubes) + axis * sizeof(u32)));
}

llvm::Value* Cube::frame_field(std::size_t offset) {
    return code.CreatePtrAdd(code.function().getArg(frame), code.getInt64(offset));
}

llvm::MDNode* Cube::new_alias_tag(const std::string& name) {
    llvm::MDBuilder metadata(code.getContext());
    llvm::MDNode* type = metadata.createTBAAScalarTypeNode(name, metadata.createTBAARoot("cuberef"));
    return metadata.createTBAAStructTagNode(type, type, 0);
}

Array Cube::bind(u32 number) {
    const ir::Memory& memory = kernel().memories[number];
    const bool may_overlap = memory.space == ir::Space::Global && specialisation().aliased;
    Array array{nullptr, code.getInt64(memory.bytes()),
                new_alias_tag(may_overlap ? "buffers" : "memory " + std::to_string(number))};
    if (memory.is_parameter()) {
        llvm::Value* bindings =
            code.CreateLoad(code.getPtrTy(), frame_field(offsetof(engine::Frame, bindings)));
        const auto field = [&](std::size_t offset) {
            return code.CreatePtrAdd(bindings, code.getInt64(number * sizeof(engine::Binding) + offset));
        };
        array.data = code.CreateLoad(code.getPtrTy(), field(offsetof(engine::Binding, data)));
        if (memory.length == 0)
            array.bytes = code.CreateLoad(code.getInt64Ty(), field(offsetof(engine::Binding, bytes)));
        if (const auto tally = schedule.tallies.find(number); tally != schedule.tallies.end())
            array.buffer = std::exchange(array.data, slot_address(tally->second.slot));
    } else if (memory.space == ir::Space::Constant) {
        const llvm::ArrayRef bytes(reinterpret_cast<const u8*>(memory.data.data()), memory.data.size());
        array.data = constant_bytes(code, llvm::ConstantDataArray::get(code.getContext(), bytes));
    } else {
        array.data = slot_address(schedule.array_offsets[number]);
    }
    return array;
}

// The position is stepped like an odometer, since dividing costs as much as a small cube.
void Cube::for_each_cube(llvm::function_ref<void()> body) {
    const std::vector<bool> each_time = must_be_cleared(schedule.lowered, schedule.shapes);
    clear_shared_arrays(each_time, false);
    std::array<llvm::AllocaInst*, 3> digits{};
    llvm::Value* rest = code.function().getArg(first_cube);
    for (unsigned axis = 0; axis < 3; ++axis) {
        llvm::Value* extent = code.CreateZExt(count_[axis], code.getInt64Ty());
        digits[axis] = code.stack(code.getInt32Ty());
        code.CreateStore(code.CreateTrunc(code.CreateURem(rest, extent), code.getInt32Ty()), digits[axis]);
        rest = code.CreateUDiv(rest, extent);
    }
    code.count(code.function().getArg(first_cube), code.function().getArg(last_cube), 1, [&](llvm::Value*) {
        for (unsigned axis = 0; axis < 3; ++axis)
            position_[axis] = code.CreateLoad(code.getInt32Ty(), digits[axis]);
        clear_shared_arrays(each_time, true);
        body();
        llvm::Value* carry = code.getTrue();
        for (unsigned axis = 0; axis < 3; ++axis) {
            llvm::Value* next = code.CreateAdd(position_[axis], code.CreateZExt(carry, code.getInt32Ty()));
            carry = code.CreateICmpEQ(next, count_[axis]);
            code.CreateStore(code.CreateSelect(carry, code.getInt32(0), next), digits[axis]);
        }
    });
}

// Not memset, since a call costs every vector register.
void Cube::clear_shared_arrays(const std::vector<bool>& kinds, bool kind) {
    for (u32 memory = 0; memory < kinds.size(); ++memory) {
        if (kernel().memories[memory].space != ir::Space::Shared || kinds[memory] != kind) continue;
        const u64 bytes = llvm::alignTo(kernel().memories[memory].bytes(), engine::scratch_alignment);
        if (bytes == 0) continue;
        const u64 step = std::gcd(bytes, 4 * engine::scratch_alignment);
        llvm::Value* ones = llvm::Constant::getAllOnesValue(Code::vector_of(code.getInt32Ty(), step / 4));
        code.count(code.getInt64(0), code.getInt64(bytes), step, [&](llvm::Value* offset) {
            code.CreateAlignedStore(ones, code.CreatePtrAdd(array(memory).data, offset),
                                    llvm::Align(engine::scratch_alignment));
        });
    }
}

void Cube::leave(u32 outcome) {
    // Nothing else orders streamed stores.
    if (specialisation().exceeds_caches) code.CreateFence(llvm::AtomicOrdering::SequentiallyConsistent);
    code.CreateRet(code.getInt32(outcome));
}

llvm::Value* Cube::builtin(ir::Builtin builtin) const {
    const unsigned axis = static_cast<unsigned>(builtin) % 4 - 1;
    return builtin <= ir::Builtin::CubePosZ ? position_[axis] : count_[axis];
}

llvm::Value* Cube::slot_address(Slot slot) {
    return code.CreatePtrAdd(code.function().getArg(scratch), code.getInt64(slot));
}

llvm::MDNode* Cube::slot_tag(Slot slot) {
    return new_alias_tag("slot " + std::to_string(slot));
}

void Cube::note_emitted(std::size_t vectors) {
    constexpr std::size_t most = 512;
    emitted_since_poll_ += vectors;
    if (emitted_since_poll_ > most) poll(open_loops.empty() ? ir::Location{} : open_loops.back());
}

void Cube::poll(ir::Location loop) {
    emitted_since_poll_ = 0;
    llvm::LoadInst* stop =
        code.CreateLoad(code.getInt32Ty(), frame_field(offsetof(engine::Frame, stop)), true);
    stop->setMetadata(llvm::LLVMContext::MD_tbaa, new_alias_tag("stop"));
    llvm::BasicBlock* going = code.block("going");
    llvm::BasicBlock* stopped = code.block("stopped");
    code.CreateCondBr(code.CreateIsNull(stop), going, stopped,
                      llvm::MDBuilder(code.getContext()).createLikelyBranchWeights());
    code.SetInsertPoint(stopped);
    leave(engine::finished + 1 + loop.line);
    code.SetInsertPoint(going);
}

llvm::AllocaInst* Cube::variable(ir::Value value) {
    llvm::AllocaInst*& place = variables_[value.id()];
    if (place == nullptr) {
        place = code.stack(code.type_of(value.scalar()));
        // Never undefined, even after a loop that no exit leaves.
        llvm::IRBuilder<>(place->getParent(), std::next(place->getIterator()))
            .CreateStore(llvm::Constant::getNullValue(place->getAllocatedType()), place);
    }
    return place;
}

llvm::Value* Cube::read(ir::Value value) {
    if (value.is_constant) return code.constant(value);
    return code.CreateLoad(code.type_of(value.scalar()), variable(value));
}

} // namespace cuberef::jit
