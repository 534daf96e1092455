#include "jit/segment.hpp"

#include "jit/gang.hpp"

namespace cuberef::jit {
namespace {

/// One gang's way through a segment: what it takes from outside, its ops, and what it leaves.
class GangPass {
public:
    GangPass(Cube& cube, const Segment& segment, llvm::Value* first_unit)
        : cube_(cube), code_(cube.code), schedule_(cube.schedule), segment_(segment),
          gang_(cube, schedule_.width, segment.parts, first_unit, {}) {}

    void emit() {
        for (u32 part = 0; part < gang_.parts; ++part)
            gang_.mask.push_back(entry_mask(part));
        code_.when(segment_.mask ? gang_.any_active(gang_.mask) : code_.getTrue(), [&] {
            for (const ir::Op* op : segment_.ops) {
                if (is_versioned(*op)) return emit_versions(*op);
                emit(*op);
            }
            leave();
        });
    }

private:
    void emit(const ir::Op& op) {
        fetch_inputs(op);
        emit_op(gang_, op);
    }

    /// The version for the edges runs seldom, so it is compiled for the smallest gang.
    void emit_versions(const ir::Op& choice) {
        Segment edges{.ops = {segment_.ops.begin(), segment_.ops.end() - 1}, .parts = segment_.least_parts};
        for (const ir::Op& op : choice.regions[1].ops)
            edges.ops.push_back(&op);
        const auto interior = [&] {
            for (const ir::Op& op : choice.regions[0].ops)
                emit(op);
        };
        const auto near_edges = [&] {
            llvm::Value* end = code_.CreateBinaryIntrinsic(
                llvm::Intrinsic::umin, code_.CreateAdd(gang_.first_unit, code_.getInt32(gang_.units())),
                code_.getInt32(cube_.specialisation().units()));
            code_.count(gang_.first_unit, end, u64{gang_.width} * edges.parts,
                        [&](llvm::Value* first_unit) { GangPass(cube_, edges, first_unit).emit(); });
        };
        fetch(choice.operands[0]);
        code_.either(gang_.scalar(choice.operands[0], 0), interior, near_edges, true);
    }

    llvm::Value* entry_mask(u32 part) {
        if (segment_.mask) return load(*segment_.mask, code_.getInt1Ty(), part, false);
        const u32 units = cube_.specialisation().units();
        if (units % gang_.units() == 0)
            return llvm::Constant::getAllOnesValue(Code::vector_of(code_.getInt1Ty(), gang_.width));
        llvm::Value* offsets = Code::lane_constants(code_.getInt32Ty(), gang_.width,
                                                    [&](u32 unit) { return part * gang_.width + unit; });
        return code_.CreateICmpULT(
            offsets,
            code_.CreateVectorSplat(gang_.width, code_.CreateSub(code_.getInt32(units), gang_.first_unit)));
    }

    /// A slot holds a bool as a byte.
    llvm::Type* stored_type(llvm::Type* type) { return type->isIntegerTy(1) ? code_.getInt8Ty() : type; }

    llvm::Value* address(Slot slot, llvm::Type* type, u32 part) {
        llvm::Value* first = code_.CreateGEP(stored_type(type), cube_.slot_address(slot), gang_.first_unit);
        return code_.CreateConstGEP1_32(stored_type(type), first, part * gang_.width);
    }

    llvm::Value* load(Slot slot, llvm::Type* type, u32 part, bool first_unit_only) {
        llvm::Type* loaded =
            first_unit_only ? stored_type(type) : Code::vector_of(stored_type(type), gang_.width);
        llvm::LoadInst* value = code_.CreateAlignedLoad(loaded, address(slot, type, part), llvm::Align(1));
        value->setMetadata(llvm::LLVMContext::MD_tbaa, cube_.slot_tag(slot));
        return type->isIntegerTy(1) ? code_.CreateIsNotNull(value) : value;
    }

    void store(Slot slot, llvm::Value* vector, u32 part) {
        llvm::Type* type = vector->getType()->getScalarType();
        code_
            .CreateAlignedStore(
                code_.CreateZExtOrBitCast(vector, Code::shaped_like(vector, stored_type(type))),
                address(slot, type, part), llvm::Align(1))
            ->setMetadata(llvm::LLVMContext::MD_tbaa, cube_.slot_tag(slot));
    }

    LlvmValues reload(ir::Value value) {
        LlvmValues held;
        for (const u32 part : gang_.leaders(value))
            held.push_back(load(schedule_.slots.at(value.id()), code_.type_of(value.scalar()), part,
                                gang_.is_scalar(value)));
        return held;
    }

    void spill(ir::Value value) {
        for (u32 part = 0; part < gang_.parts; ++part)
            store(schedule_.slots.at(value.id()), gang_.vector(value, part), part);
    }

    void fetch(ir::Value value) {
        if (gang_.can_read(value)) return;
        if (schedule_.home(value) == Home::Spilled) gang_.define(value, reload(value));
        if (schedule_.home(value) == Home::Recomputed) emit(*schedule_.definitions[value.id()]);
    }

    /// Ahead of the op, so that what is fetched is there on every path through the rest of the segment.
    void fetch_inputs(const ir::Op& op) {
        for (const ir::Value operand : op.operands)
            fetch(operand);
        for (const ir::Region& region : op.regions) {
            for (const ir::Op& inner : region.ops)
                fetch_inputs(inner);
            for (const ir::Value yielded : region.yields)
                fetch(yielded);
        }
    }

    // Everything is read before anything is written, since a value may take over another's slot.
    void leave() {
        ir::Values sources;
        ir::Values destinations;
        LlvmValues old;
        for (const Move& move : segment_.moves) {
            fetch(move.source);
            sources.push_back(move.source);
            destinations.push_back(move.destination);
            if (segment_.blends) old.append(reload(move.destination));
        }
        std::vector<Mask> masks;
        for (const MaskUpdate& update : segment_.mask_updates) {
            fetch(update.condition);
            masks.push_back(gang_.narrowed(update.condition, update.wanted));
        }
        const LlvmValues moved = gang_.held_as(sources, destinations);

        for (const ir::Op* op : segment_.ops) {
            for (const ir::Value result : op->results) {
                if (schedule_.home(result) == Home::Spilled) spill(result);
                if (schedule_.home(result) == Home::Cube)
                    code_.CreateStore(gang_.scalar(result, 0), cube_.variable(result));
            }
        }
        gang_.define(destinations, segment_.blends ? gang_.blend(destinations, moved, old) : moved);
        for (const ir::Value destination : destinations)
            spill(destination);
        for (std::size_t i = 0; i < masks.size(); ++i)
            for (u32 part = 0; part < gang_.parts; ++part)
                store(segment_.mask_updates[i].mask, masks[i][part], part);
    }

    Cube& cube_;
    Code& code_;
    const Schedule& schedule_;
    const Segment& segment_;
    Gang gang_;
};

/// The units from which on no gang has anything to do.
llvm::Value* end_of(Cube& cube, const Segment& segment) {
    Code& code = cube.code;
    const u32 units = cube.specialisation().units();
    if (segment.bound == nullptr) return code.getInt32(units);
    const u32 inclusive = segment.bound->code == ir::Opcode::Lt ? 0 : 1;
    llvm::Value* limit = code.CreateBinaryIntrinsic(
        llvm::Intrinsic::umin, cube.read(segment.bound->operands[1]), code.getInt32(units - inclusive));
    return code.CreateAdd(limit, code.getInt32(inclusive));
}

} // namespace

void emit_segment(Cube& cube, const Segment& segment) {
    Code& code = cube.code;
    // Gangs that are skipped write nothing.
    for (const MaskUpdate& update : segment.mask_updates)
        if (update.mask != segment.mask)
            code.CreateMemSet(cube.slot_address(update.mask), code.getInt8(0), cube.schedule.slot_units,
                              llvm::Align(1));
    code.count(code.getInt32(0), end_of(cube, segment), u64{cube.schedule.width} * segment.parts,
               [&](llvm::Value* first_unit) { GangPass(cube, segment, first_unit).emit(); });
}

void emit_scalar(Cube& cube, const ir::Op& op) {
    Code& code = cube.code;
    Gang one_unit(cube, 1, 1, code.getInt32(0),
                  {llvm::Constant::getAllOnesValue(Code::vector_of(code.getInt1Ty(), 1))});
    emit_op(one_unit, op);
    for (const ir::Value result : op.results)
        code.CreateStore(one_unit.scalar(result, 0), cube.variable(result));
}

} // namespace cuberef::jit
