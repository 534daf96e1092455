#pragma once

#include "cli/backend_flags.hpp"
#include "generate/campaign.hpp"

namespace cuberef::cli {

/// A campaign, as the command line describes it.
class FuzzRequest {
public:
    Flags flags();

    /// It forks, so call it before any launch.
    std::unique_ptr<generate::Backends> open() const;
    generate::CampaignOptions options(generate::Backends& backends) const;

    const std::string& against() const { return backend_.against; }
    /// Everything that decides its results.
    std::string description() const;
    /// Tells its files from those of other campaigns.
    std::string state_name() const;
    std::string reproducer_name(const generate::Reproducer& reproducer) const;
    /// The `cuberef diff` that shows the mismatch in `file`, for a shell.
    std::string diff_command(const std::string& file, const generate::Reproducer& reproducer) const;

private:
    /// Makes each of `flags` note itself in `words` too.
    static Flags noted(Flags flags, std::string& words);

    BackendRequest backend_;
    DeviceOptions device_;
    generate::CampaignOptions campaign_;
    std::vector<std::string> without_;
    /// The flags that `diff` needs too, and the campaign's own.
    std::string diff_words_, own_words_;
};

} // namespace cuberef::cli
