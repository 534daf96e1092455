#pragma once

#include "ir/kernel.hpp"

#include <cuberef/error.hpp>

namespace cuberef::ir {

/// Without its ending. Empty past the last.
std::string_view line_of(std::string_view text, u32 line);

/// "path:line:column: error: cause", then the line with a caret if the source's text is known.
std::string diagnostic(const Source& source, Location location, std::string_view cause,
                       std::string_view severity = "error");
/// The same for a place in `kernel`. Where there is no text to show, it names the kernel.
std::string diagnostic(const Kernel& kernel, Location location, std::string_view cause);

/// Throws that as an `InputError`.
[[noreturn]] void reject(const Kernel& kernel, Location location, std::string_view cause);

/// Errors that are reported together, in order. Past the first hundred they are only counted.
class ErrorList {
public:
    void add(const Kernel& kernel, Location location, std::string_view cause);
    bool empty() const { return count_ == 0; }
    std::string text() const;

private:
    std::string text_;
    std::size_t count_ = 0;
};

} // namespace cuberef::ir
