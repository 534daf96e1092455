#include <cuberef/layout/tensor.hpp>

#include "dsl/recorder.hpp"

#include <fmt/core.h>

namespace cuberef::dsl {

void require_address(Scalar used, std::string_view spelling, Site site) {
    const Recorder& recorder = Recorder::at(site);
    if (size_of(used) < size_of(recorder.address()))
        recorder.fail(fmt::format("addresses here are u64, which u32 cannot hold; write {}", spelling));
}

Handle metadata_of(const Handle& tensor, Scalar address) {
    require_address(address, "`Tensor<T, u64>` or `TensorMut<T, u64>`", Site());
    Handle words = tensor;
    ++words.id;
    return words;
}

} // namespace cuberef::dsl
