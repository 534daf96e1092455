// A 3x3 box blur that needs no edge cases, on an image with any strides: here a transposed one.
#include <cuberef/cuberef.hpp>

#include <cstdio>

using namespace cuberef;

void blur(Tensor<f32> image, TensorMut<f32> blurred) {
    const auto in = fixed_dim_view<2, i32>(image);
    const auto row = cast<i32>(ABSOLUTE_POS_Y), column = cast<i32>(ABSOLUTE_POS_X);
    Var<f32> sum;
    for (const int down : {-1, 0, 1})
        for (const int right : {-1, 0, 1})
            sum += in.read_checked({row + down, column + right});
    fixed_dim_view<2, i32>(blurred).write_checked({row, column}, sum / 9);
}

int main() {
    constexpr int rows = 21, columns = 30;
    std::vector<f32> by_column(rows * columns), out(rows * columns);
    for (std::size_t i = 0; i < by_column.size(); ++i)
        by_column[i] = static_cast<f32>(i * i % 251);

    Device().launch(kernel("blur", blur), /*cubes=*/{2, 2}, /*dim=*/{16, 16},
                    HostTensor(by_column, {columns, rows}).permuted({1, 0}),
                    HostTensor(out, {rows, columns}));

    int wrong = 0;
    for (int row = 0; row < rows; ++row)
        for (int column = 0; column < columns; ++column) {
            f32 sum = 0;
            for (int y = std::max(row - 1, 0); y < std::min(row + 2, rows); ++y)
                for (int x = std::max(column - 1, 0); x < std::min(column + 2, columns); ++x)
                    sum += by_column[x * rows + y];
            if (out[row * columns + column] != sum / 9) ++wrong;
        }
    std::printf("%d of %d pixels differ from plain C++\n", wrong, rows * columns);
    return wrong == 0 ? 0 : 1;
}
