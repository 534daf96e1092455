#pragma once

#include "generate/cases.hpp"

#include <map>

namespace cuberef::generate {

/// The cases whose number leaves the same remainder as `index`, divided by `count`.
struct Shard {
    u64 index = 0, count = 1;

    /// How many of the cases below `cases` it has.
    u64 size(u64 cases) const { return cases / count + (index % count < cases % count ? 1 : 0); }
    u64 number_at(u64 position) const { return position * count + index % count; }
};

struct CampaignOptions {
    CaseOptions each{};
    /// In all shards together.
    u64 cases = 1000;
    Shard shard{};
    /// It ends at this mismatch.
    std::optional<u64> most_mismatches{};
};

/// Mismatches with one signature.
struct Group {
    /// The first one's.
    Reproducer reproducer;
    u64 count = 1;
};

/// What the first `done` cases of a shard have shown. Threads and interruptions make no difference to it.
struct Tally {
    u64 done = 0;
    u64 compared = 0, allowed = 0, mismatches = 0;
    /// How many cases were skipped for each reason.
    std::map<std::string, u64> lacks{};
    Coverage coverage{};
    std::vector<Group> groups{};

    u64 skipped() const { return done - compared; }
};

/// Goes on from `tally`, with a thread for each that the backends serve. `watch` is called on this thread,
/// about ten times a second, and once at the end; the campaign stops when it gives false.
/// Gives whether the campaign is complete. Throws what a case or `watch` throws.
bool run_campaign(Tally& tally, Backends& backends, const CampaignOptions& options,
                  const std::function<bool()>& watch);

} // namespace cuberef::generate
