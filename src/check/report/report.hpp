#pragma once

#include "check/inspector.hpp"

#include <cuberef/device.hpp>

#include <map>

namespace cuberef::check {

/// Turns tallies into findings, one for each fault.
class Reporter {
public:
    explicit Reporter(const Subject& subject) : subject_(subject) {}

    /// The sites must outlive it.
    void add(const Sites& sites, const Tallies& tallies);
    /// Sets the findings that are not waived, and counts the others.
    void finish(LaunchReport& report);

    FindingPlace place(ir::Location location, std::string note) const;
    /// A line for each statement.
    std::vector<std::string> trace(const Sites& sites, std::span<const TraceEvent> events, bool is_cut);

private:
    struct Fault {
        const Sites* sites = nullptr;
        /// That of the first instance.
        TallyKey key;
        Tally tally;
    };
    /// What makes two tallies one fault: the role, the source and line of both places, and the arrays.
    using Identity = std::tuple<std::pair<u32, u32>, std::pair<u32, u32>, Role, std::string, std::string>;

    /// With its text, if the file can be read.
    const ir::Source& source(ir::Location location);
    bool is_waived(FindingKind kind, ir::Location location);

    const Subject& subject_;
    std::map<Identity, Fault> faults_;
    std::map<u32, ir::Source> sources_;
};

} // namespace cuberef::check
