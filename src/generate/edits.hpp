#pragma once

#include "generate/sample.hpp"
#include "ir/builder.hpp"

/// Changes to a sample's IR. They keep values in scope, but promise nothing else.
namespace cuberef::generate {

/// An op's place. It lasts until its region, or one around it, changes.
struct Place {
    ir::Region* region;
    std::size_t index;

    ir::Op& op() const { return region->ops[index]; }
};

/// The place of every op, each before those of its regions.
std::vector<Place> places_in(ir::Kernel& kernel);

/// Puts what `build` emits before the op at `place`, which may be its region's end.
void insert_before(ir::Kernel& kernel, Place place, const std::function<void(ir::Builder&)>& build);
/// Every use of `old` becomes one of `replacement`.
void substitute(ir::Kernel& kernel, ir::Value old, ir::Value replacement);
/// Replaces the op, which has one result, by what `build` emits and gives.
void replace_value(ir::Kernel& kernel, Place place, const std::function<ir::Value(ir::Builder&)>& build);
/// Drops the op. Its results become zero.
void erase(ir::Kernel& kernel, Place place);
/// Replaces a control op by one pass through one of its regions.
void unwrap(ir::Kernel& kernel, Place place, std::size_t region);
/// Changes the type of every value, access, variable and array element for which `change` gives another.
void retype(ir::Kernel& kernel, const std::function<Type(Type)>& change);

/// Adds a buffer parameter, and gives its number until `tidy_memories`, which keeps it the last of its kind.
u32 add_buffer(Sample& sample, Type element, RawBuffer contents, bool writable);
/// Each unit stores the op's result in a new last output, at its `ABSOLUTE_POS`.
void record(Sample& sample, Place place);

/// It writes memory or a variable, waits, or steers.
bool is_statement(const ir::Op& op);
/// Drops the ops, variables and memories that cannot matter.
void sweep(Sample& sample);

} // namespace cuberef::generate
