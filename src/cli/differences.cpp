#include "cli/differences.hpp"

#include <cmath>

namespace cuberef::cli {
namespace {

/// JSON has no infinity.
Json error_json(double error) {
    return std::isfinite(error) ? Json(error) : Json("inf");
}

} // namespace

Json mismatch_json(const Mismatch& mismatch) {
    return {{"index", mismatch.index},
            {"expected", mismatch.expected},
            {"actual", mismatch.actual},
            {"ulps", mismatch.ulps ? Json(*mismatch.ulps) : Json()}};
}

Json buffer_json(const BufferDiff& buffer) {
    const Comparison& result = buffer.comparison;
    Json allowed = Json::object(), histogram = Json::object();
    for (std::size_t freedom = 0; freedom < freedom_names.size(); ++freedom)
        if (buffer.allowed[freedom] > 0)
            allowed[std::string(freedom_names[freedom])] = buffer.allowed[freedom];
    for (const ErrorHistogram::Row& row : result.histogram.rows())
        histogram[row.label] = row.count;
    return {{"name", buffer.name},
            {"type", to_string(result.element)},
            {"count", result.count},
            {"mismatches", result.mismatches},
            {"allowed", allowed},
            {"first", result.first ? mismatch_json(*result.first) : Json()},
            {"largest_ulps", result.largest_ulps},
            {"largest_absolute", error_json(result.largest_absolute)},
            {"largest_relative", error_json(result.largest_relative)},
            {"histogram", histogram}};
}

} // namespace cuberef::cli
