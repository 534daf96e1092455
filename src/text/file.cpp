#include "text/file.hpp"

#include "ir/verify.hpp"
#include "text/statements.hpp"
#include "text/text.hpp"

namespace cuberef::text {

File parse_file(std::string text, std::string path) {
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());

    File file;
    file.kernel.sources.push_back({std::move(path), std::make_shared<std::string>(std::move(text))});
    Tokens tokens(file.kernel.sources.front());
    read_kernel(tokens, file.kernel);
    ir::verify(file.kernel);
    const bool launches = tokens.at("launch");
    file.launch = read_launch(tokens, file.kernel);
    if (tokens.at("kernel")) tokens.fail(tokens.peek().location, "a file holds one kernel");
    if (!tokens.at_end())
        tokens.fail_expecting(launches ? "the end of the file" : "`launch` or the end of the file");
    return file;
}

ir::Kernel parse_kernel(std::string text, std::string path) {
    return parse_file(std::move(text), std::move(path)).kernel;
}

} // namespace cuberef::text
