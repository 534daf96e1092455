#pragma once

#include "generate/campaign.hpp"

/// Backends that are the interpreter with one mistake each, of the kinds that real ones have.
namespace cuberef::bench {

struct PlantedFault {
    std::string_view name;
    /// Makes the mistake in a kernel.
    std::function<void(ir::Kernel&)> plant;
};

const std::vector<PlantedFault>& planted_faults();

std::unique_ptr<Backend> faulty_backend(const PlantedFault& fault);

/// A campaign against that backend, up to its first mismatch or until `goes_on` gives false.
generate::Tally hunt(const PlantedFault& fault, u64 seed, unsigned threads,
                     const std::function<bool()>& goes_on);

} // namespace cuberef::bench
