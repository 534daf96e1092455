// Any text is refused with a message, or is a kernel whose printed form parses again and prints the same.
#include "support/harness.hpp"
#include "text/file.hpp"
#include "text/text.hpp"

#include <cuberef/error.hpp>

namespace cuberef::harness {
namespace {

std::string reprinted(std::string source) {
    const text::File file = text::parse_file(std::move(source), "input.cube");
    return text::print(file.kernel) + text::print(file.launch, file.kernel);
}

} // namespace

void run(std::span<const u8> input) {
    std::string printed;
    try {
        printed = reprinted({input.begin(), input.end()});
    } catch (const InputError&) {
        return;
    } catch (const LaunchError&) {
        return;
    }
    try {
        // The first printing may spell out what the parser then keeps, such as a broadcast.
        const std::string settled = reprinted(printed);
        if (const std::string again = reprinted(settled); again != settled)
            fail("printing does not settle:", settled + "\nbecomes\n\n" + again);
    } catch (const InputError& error) {
        // docs/language.md gives this limit.
        if (!std::string_view(error.what()).contains("nest")) fail(error.what(), printed);
    }
}

} // namespace cuberef::harness
