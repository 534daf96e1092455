#pragma once

#include "channel.hpp"

#include <cuberef/options.hpp>
#include <cuberef/program.hpp>

#include <functional>

namespace cuberef::bench {

/// One form of a kernel, compiled and launched once. All times are in milliseconds.
struct Entry {
    /// The name of the file that it came from.
    std::string source;
    double compile_time = 0;
    /// Launches again on the same buffers, and returns how long that took.
    std::function<double()> launch;
    /// Of a peer: the median wall time to launch and wait, over `round_trips` launches.
    std::function<double()> round_trip{};
};

/// A kernel, and the inputs that every contender starts from.
struct Workload {
    Program program;
    std::vector<RawBuffer> inputs;
    Dim3 cubes, dim;
};

/// The bytes of each `mut` buffer, in the order of the parameters.
using Outputs = std::vector<std::string>;

/// Something that runs kernels: one of our engines, or a peer.
class Contender {
public:
    virtual ~Contender() = default;

    virtual std::string version() const = 0;
    /// The files that hold the kernel of `cube_file` for this contender. The fastest one counts.
    virtual std::vector<std::filesystem::path> sources(const std::filesystem::path& cube_file) const = 0;
    /// Compiles one of them and launches it on a copy of the inputs. Throws if it cannot.
    /// One that runs only a part of the launch leaves `outputs` empty.
    virtual Entry start(const std::filesystem::path& source, const Workload& workload, Outputs& outputs) = 0;
    /// Frees what its entries hold, which must not be launched again.
    virtual void clear() {}
};

/// Both throw, with the reason, when the contender cannot be had.
std::unique_ptr<Contender> make_engine(const std::string& name);
std::unique_ptr<Contender> make_peer(const std::string& name);

} // namespace cuberef::bench
