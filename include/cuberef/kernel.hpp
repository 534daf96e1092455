#pragma once

#include <cuberef/type.hpp>

#include <memory>
#include <span>
#include <string>

namespace cuberef {

namespace ir {
struct Kernel;
}
namespace runtime {
class KernelState;
}

struct Parameter {
    std::string name;
    /// The scalar's type, or that of one element of the buffer.
    Type type;
    bool is_buffer = false;
    bool is_mutable = false;
    /// A tensor. In the IR a buffer of u64 follows it, with its name and `metadata_suffix`.
    bool has_metadata = false;
    /// A tensor that takes a `HostTensorMap`.
    bool is_tensor_map = false;
};

inline constexpr std::string_view metadata_suffix = ".metadata";

/// A verified kernel, with the code compiled for it so far. Copies share both, on any thread.
class Kernel {
public:
    /// Throws `InputError` if the IR is not valid.
    explicit Kernel(ir::Kernel ir);

    const std::string& name() const;
    std::span<const Parameter> parameters() const;
    /// The kernel as written, before any pass.
    const ir::Kernel& ir() const;

private:
    friend class Device;
    std::shared_ptr<runtime::KernelState> state_;
};

} // namespace cuberef
