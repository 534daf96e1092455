// The part of `Expressions` that reads a tensor's metadata.

#include "ir/tensor.hpp"
#include "ir/term.hpp"
#include "text/expressions.hpp"

#include <cuberef/layout/host_tensor.hpp>

#include <fmt/core.h>

namespace cuberef::text {
namespace {

using ir::Term;
using ir::Value;

Term metadata_word(ir::Builder& builder, u32 tensor, Value index, Scalar as) {
    return Term(builder, builder.load(tensor + 1, index)).cast(as);
}

Term metadata_word(ir::Builder& builder, u32 tensor, dsl::MetadataWord word, Scalar as) {
    return metadata_word(builder, tensor, ir::constant(Scalar::U32, word), as);
}

} // namespace

Value Expressions::tensor_length(u32 tensor) {
    const ir::Kernel& kernel = builder_.kernel();
    const Term scalars = metadata_word(builder_, tensor, dsl::length_word, kernel.address);
    const unsigned lanes = kernel.memories[tensor].element.lanes;
    return lanes == 1 ? scalars : scalars / lanes;
}

Value Expressions::tensor_query(const Token& name) {
    tokens_.expect("(");
    const Place whole = named();
    const u32 tensor = whole.binding.target;
    if (whole.binding.kind != Binding::Kind::Memory || whole.binding.window ||
        !ir::is_tensor(builder_.kernel(), tensor))
        tokens_.fail(whole.name.location,
                     fmt::format("{} takes a parameter declared as `Tensor<T>`, which {} is not",
                                 cite(name.text), cite(whole.name.text)));
    const auto argument = [&](Scalar type, std::string_view role) {
        tokens_.expect(",");
        const ir::Location location = tokens_.peek().location;
        return Term(builder_, expect_type(meeting(type), type, location, role));
    };
    const Scalar address = builder_.kernel().address;
    std::optional<Term> offset, axis;
    if (name.text == "coordinate") offset = argument(address, "the offset");
    if (name.text != "rank") axis = argument(Scalar::U32, "the axis");
    tokens_.accept(",");
    tokens_.expect(")");

    builder_.set_location(name.location);
    const Term rank = metadata_word(builder_, tensor, dsl::rank_word, Scalar::U32);
    if (!axis) return rank;
    const Term pair = min(*axis, rank) * 2;
    const auto axis_word = [&](u32 which) {
        return metadata_word(builder_, tensor, pair + (dsl::first_axis_word + which), address);
    };
    if (!offset) return axis_word(name.text == "stride" ? 1 : 0);
    const Term extent = axis_word(0);
    const Term stride = axis_word(1);
    const Term position = *offset / stride % extent;
    return select(equal(stride, 0), 0, position);
}

} // namespace cuberef::text
