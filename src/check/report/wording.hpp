#pragma once

#include "check/sites.hpp"
#include "check/subject.hpp"
#include "check/tally.hpp"

namespace cuberef::check {

struct Wording {
    /// Without its places and its diagnostic.
    Finding finding;
    /// About the other site, if the fault has one.
    std::string note{};
};

/// The earlier access of a race, the load of an unwritten value, or else the probe's own site.
const Site& other_site(const Sites& sites, TallyKey key);

Wording word(const Subject& subject, const Sites& sites, TallyKey key, const Tally& tally);

/// A `Trace` site's format, filled in.
std::string spell_trace(const Site& site, std::span<const u64> words);

} // namespace cuberef::check
