#pragma once

#include <cuberef/cuberef.h>
#include <cuberef/kernel.hpp>
#include <cuberef/layout/host_tensor.hpp>

#include <list>

namespace cuberef::capi {

inline Dim3 from_c(cuberef_dim3 extents) {
    return {extents.x, extents.y, extents.z};
}

/// A type that DLPack lacks is the one that stores it.
DLDataType dtype_of(Scalar scalar);

/// DLPack tensors as the arguments of a launch. Their memory is borrowed.
class TensorArguments {
public:
    /// Throws `InputError` if a tensor cannot be used in place for its parameter. `details` may be null.
    TensorArguments(const Kernel& kernel, std::span<const DLTensor> tensors, const cuberef_details* details);

    std::span<const Argument> list() const { return arguments_; }

private:
    Argument borrow(const Parameter& parameter, const DLTensor& tensor, const char* tensor_map);

    std::list<std::vector<u64>> metadata_;
    std::vector<Argument> arguments_;
};

} // namespace cuberef::capi
