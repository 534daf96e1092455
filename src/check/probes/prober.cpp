#include "check/probes/prober.hpp"

#include <algorithm>

namespace cuberef::check {

Prober::Prober(Kernel& kernel, Sites& sites)
    : Rewriter(kernel), sites_(sites),
      parameters_(std::ranges::count_if(kernel.memories, &Memory::is_parameter)) {}

std::optional<u32> Prober::as_written(u32 memory) const {
    if (memory < sites_.parameters) return memory;
    if (memory < parameters_ || memory - parameters_ >= sites_.arrays) return std::nullopt;
    return memory - parameters_ + sites_.parameters;
}

Site Prober::site(Role role, const Op& op) const {
    Site made{role, op.code, op.location, op.type};
    if (is_access(op.code) || takes_barrier(op.code)) {
        made.memory = as_written(op.target).value_or(~0U);
        made.name = kernel().memories[op.target].name;
    } else if (op.code != Opcode::Cast && op.code != Opcode::StoreLane && !op.operands.empty()) {
        made.type = op.operands[0].type;
    }
    return made;
}

Values Prober::probe(Site site, Values operands, const Types& results) {
    const auto number = static_cast<u32>(sites_.probes.size());
    builder().set_location(site.location);
    sites_.probes.push_back(std::move(site));
    return builder().append({.code = Opcode::Probe, .target = number, .operands = std::move(operands)},
                            results);
}

void Prober::probe_if(Term condition, Site site, const std::function<Values()>& operands) {
    builder().open();
    probe(std::move(site), operands ? operands() : Values{});
    builder().if_(condition, builder().close());
}

void Prober::for_each_lane(Type type, const std::function<void(Value)>& visit) {
    for (u32 lane = 0; lane < type.lanes; ++lane)
        visit(constant(Scalar::U32, lane));
}

Term Prober::lane_of(Value value, Value lane) {
    return value.type.is_line() ? term(value).apply(Opcode::Extract, lane) : term(value);
}

Values Prober::bits_of(Value value) {
    Values words;
    const auto add = [&](Term part) {
        if (part.scalar() != Scalar::Bool) part = part.reinterpret(unsigned_of_size(size_of(part.scalar())));
        words.push_back(part.cast(Scalar::U64));
    };
    for_each_lane(value.type, [&](Value lane) {
        const Term scalar = lane_of(value, lane);
        if (!is_complex(scalar.scalar())) return add(scalar);
        add(scalar.apply(Opcode::Real));
        add(scalar.apply(Opcode::Imag));
    });
    return words;
}

} // namespace cuberef::check
