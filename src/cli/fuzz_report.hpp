#pragma once

#include "cli/fuzz_state.hpp"

namespace cuberef::cli {

/// A campaign that has ended, in each form that people and programs read.
struct FuzzReport {
    const FuzzState& state;
    const generate::CampaignOptions& options;
    std::string backend;
    /// For each group of the tally, its file and the command that reproduces it.
    std::vector<std::string> files, commands;

    /// With `in_full`, it names each pair of an op and a type that no kernel had.
    std::string text(bool in_full) const;
    std::string json() const;
    std::string junit() const;
};

/// `text` with a question mark for each byte that is not printable ASCII, a tab or a line feed.
std::string printable(std::string text);

} // namespace cuberef::cli
