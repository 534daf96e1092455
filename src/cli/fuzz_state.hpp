#pragma once

#include "generate/campaign.hpp"

#include <filesystem>

namespace cuberef::cli {

/// How far a campaign has come.
struct FuzzState {
    generate::Tally tally{};
    /// In all its runs together.
    double seconds = 0;
};

/// Empty if there is no such file. Throws `InputError` for one that is damaged, or from a later release.
std::optional<FuzzState> read_state(const std::filesystem::path& file);
/// `campaign` says, for a person, whose state it is.
std::string state_text(const FuzzState& state, const std::string& campaign);

} // namespace cuberef::cli
