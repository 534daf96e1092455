#pragma once

#include "measure.hpp"

namespace cuberef::bench {

/// The table is printed a row at a time, as the kernels finish.
void print_heading(std::span<const Column> columns);
void print_row(std::span<const Column> columns, const Row& row);
void print_summary(std::span<const Column> columns, std::span<const Row> rows);

/// All of that as one JSON object.
void print_json(std::span<const Column> columns, std::span<const Row> rows);

} // namespace cuberef::bench
