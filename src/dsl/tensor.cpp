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

void require_of_tensor(const Handle& tensor, u32 rank, ir::LineUse line_use, Site site) {
    Recorder& recorder = Recorder::at(site);
    ir::Memory& memory = recorder.builder().kernel().memories[recorder.array(tensor)];
    if (rank != 0 && memory.rank != 0 && memory.rank != rank)
        recorder.fail(fmt::format("`{}` is viewed with {} axes here, and with {} before", memory.name, rank,
                                  memory.rank));
    memory.rank = std::max(memory.rank, rank);
    if (memory.element.is_line()) memory.line_use = std::max(memory.line_use, line_use);
}

} // namespace cuberef::dsl
