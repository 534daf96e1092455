#include "jit/gang.hpp"

namespace cuberef::jit {

Gang::Gang(Cube& owner, u32 vector_width, u32 vector_count, llvm::Value* first, Mask active)
    : cube(owner), code(owner.code), width(vector_width), parts(vector_count), first_unit(first),
      mask(std::move(active)) {}

llvm::SmallVector<u32, 4> Gang::leaders(ir::Value value) const {
    const u32 bits = leader_bits(shape(value));
    llvm::SmallVector<u32, 4> found;
    for (u32 part = 0; part < parts; ++part)
        if ((part & bits) == part) found.push_back(part);
    return found;
}

void Gang::define(ir::Value value, llvm::ArrayRef<llvm::Value*> held) {
    llvm::SmallVector<Biased, 4> entries;
    for (llvm::Value* entry : held)
        entries.push_back({entry});
    define(value, std::move(entries));
}

void Gang::define(const ir::Values& values, llvm::ArrayRef<llvm::Value*> held) {
    for (const ir::Value value : values) {
        const std::size_t count = leaders(value).size();
        define(value, held.take_front(count));
        held = held.drop_front(count);
    }
}

Biased Gang::biased(ir::Value value, u32 part) const {
    if (value.is_constant) return {code.constant(value)};
    const passes::Shape form = shape(value);
    const u32 leader = part & leader_bits(form);
    const auto found = held_.find(value.id());
    if (found == held_.end()) return {cube.read(value)};
    const llvm::SmallVector<u32, 4> all = leaders(value);
    Biased entry = found->second[llvm::find(all, leader) - all.begin()];
    entry.bias = static_cast<i64>(static_cast<u64>(entry.bias) + form.offset((part - leader) * width));
    return entry;
}

llvm::Value* Gang::summed(Biased biased) const {
    return biased.bias == 0 ? biased.value
                            : code.CreateAdd(biased.value, Code::like(biased.value, biased.bias));
}

llvm::Value* Gang::vector(ir::Value value, u32 part) const {
    const Biased entry = biased(value, part);
    const passes::Shape form = shape(value);
    if (!form.is_affine_over(width)) return summed(entry);
    llvm::Value* spread = code.CreateVectorSplat(width, entry.value);
    if (form.is_uniform_over(width) && entry.bias == 0) return spread;
    return code.CreateAdd(spread, Code::lane_constants(entry.value->getType(), width, [&](u32 lane) {
                              return static_cast<u64>(entry.bias) + form.offset(lane);
                          }));
}

LlvmValues Gang::held_as(std::span<const ir::Value> sources, const ir::Values& destinations) const {
    LlvmValues held;
    for (std::size_t i = 0; i < destinations.size(); ++i)
        for (const u32 part : leaders(destinations[i]))
            held.push_back(is_scalar(destinations[i]) ? scalar(sources[i], part) : vector(sources[i], part));
    return held;
}

LlvmValues Gang::zeros_for(const ir::Values& destinations) const {
    LlvmValues held;
    for (const ir::Value value : destinations) {
        llvm::Type* type = code.type_of(value.scalar());
        held.append(leaders(value).size(),
                    llvm::Constant::getNullValue(is_scalar(value) ? type : Code::vector_of(type, width)));
    }
    return held;
}

llvm::Value* Gang::followers_mask(ir::Value value, u32 leader) const {
    const u32 bits = leader_bits(shape(value));
    llvm::Value* active = mask[leader];
    for (u32 part = leader + 1; part < parts && !Code::is_full(active); ++part)
        if ((part & bits) == leader) active = code.CreateOr(active, mask[part]);
    return active;
}

LlvmValues Gang::blend(const ir::Values& destinations, llvm::ArrayRef<llvm::Value*> fresh,
                       llvm::ArrayRef<llvm::Value*> old) const {
    LlvmValues held;
    for (const ir::Value value : destinations) {
        for (const u32 part : leaders(value)) {
            llvm::Value* active = followers_mask(value, part);
            held.push_back(code.where(is_scalar(value) ? code.any(active) : active, fresh[held.size()],
                                      old[held.size()]));
        }
    }
    return held;
}

Mask Gang::narrowed(ir::Value condition, bool wanted) const {
    Mask result;
    for (u32 part = 0; part < parts; ++part) {
        llvm::Value* holds_in = vector(condition, part);
        result.push_back(code.both(mask[part], wanted ? holds_in : code.CreateNot(holds_in)));
    }
    return result;
}

llvm::Value* Gang::any_active(const Mask& units) const {
    if (llvm::any_of(units, Code::is_full)) return code.getTrue();
    return code.any(code.CreateOr(units));
}

} // namespace cuberef::jit
