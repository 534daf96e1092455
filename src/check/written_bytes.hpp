#pragma once

#include "check/plan.hpp"
#include "check/sites.hpp"
#include "check/subject.hpp"
#include "interp/observer.hpp"

namespace cuberef::check {

/// Which bytes of a launch's buffers have been written, by it or before it. Any thread may ask and mark.
class WrittenBytes {
public:
    explicit WrittenBytes(const Subject& subject);

    /// The parameters that have unwritten bytes.
    const decltype(Plan::unwritten)& incomplete() const { return incomplete_; }

    void ask(const interp::ProbeEvent& event, const Site& site) const;
    void mark(const interp::ProbeEvent& event, const Site& site) const;
    /// The marks of a parameter that is `incomplete`.
    std::span<std::byte> marks(u32 parameter) const;
    /// Spares later launches the buffers that are now written in full.
    void note_complete() const;

private:
    struct Tracked {
        runtime::BufferHistory* history = nullptr;
        u64 offset = 0;
        Scalar element = Scalar::U8;
    };

    bool is_unwritten(u32 parameter, u64 byte) const;

    const Subject& subject_;
    decltype(Plan::unwritten) incomplete_;
    /// By parameter.
    std::vector<Tracked> buffers_;
};

} // namespace cuberef::check
