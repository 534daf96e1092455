#include "command.hpp"

#include <cuberef/device.hpp>

namespace cuberef::test {
namespace {

using testing::HasSubstr;

class TensorFiles : public Command {
protected:
    TensorFiles() {
        folder.write("facts.cube", R"(
kernel facts(x: Tensor<f32x2>, d: u32, out: mut [u32]) {
    out[0] = rank(x); out[1] = shape(x, d); out[2] = stride(x, d);
    out[3] = len(x); out[4] = buffer_len(x); out[5] = coordinate(x, 13, d);
}
launch cubes(1) dim(1) { x = iota(24) shape(3, 4) strides(6, 1); d = 0; out = zeros(6); }
)");
        folder.write("copy.cube", R"(
#[address(u64)]
kernel copy(x: Tensor<i32>, out: mut Tensor<i32>) {
    let i = ABSOLUTE_POS;
    let mut from = 0u64;
    for d in 0..rank(out) { from += coordinate(out, i, d) * stride(x, d); }
    if i < buffer_len(out) { out[i] = x[from]; }
}
launch cubes(1) dim(32) { x = iota(6) shape(2, 3) strides(1, 2); out = zeros(6) shape(2, 3); }
)");
    }

    void expect_output(const std::string& arguments, const std::string& data) const {
        for (const char* engine : {"interp", is_available(Engine::Jit) ? "jit" : "auto"}) {
            output_of("run " + arguments + " --out . --engine " + engine);
            EXPECT_EQ(data_in("out.npy"), data) << arguments << " on " << engine;
        }
    }
};

TEST_F(TensorFiles, GiveTheirMetadata) {
    expect_output("facts.cube", bytes_of<u32>({2, 3, 6, 6, 12, 2}));
    expect_output("facts.cube --arg d=1", bytes_of<u32>({2, 4, 1, 6, 12, 1}));
    expect_output("facts.cube --arg d=u32::MAX --bounds clamp", bytes_of<u32>({2, 0, 0, 6, 12, 0}));
    expect_output("facts.cube --arg 'x=zeros(10)'", bytes_of<u32>({1, 10, 1, 5, 5, 3}));
    expect_output("facts.cube --arg 'x=[1, 2] shape(5, 2) strides(0, 1)'", bytes_of<u32>({2, 5, 0, 5, 1, 0}));
}

TEST_F(TensorFiles, TakeTheShapeOfAFile) {
    folder.write("x.npy", npy_bytes("<i4", "(2, 3)", bytes_of<i32>({1, 4, 2, 5, 3, 6}), true));
    expect_output("copy.cube --arg x=x.npy", bytes_of<i32>({1, 2, 3, 4, 5, 6}));
    expect_output("copy.cube --arg 'x=\"x.npy\" shape(2, 3) strides(1, 2)'",
                  bytes_of<i32>({1, 3, 5, 2, 4, 6}));
}

TEST_F(TensorFiles, AreWrittenInRowMajorOrderWithTheirShape) {
    for (const std::string out : {"zeros(6) shape(2, 3)", "zeros(6) shape(2, 3) strides(1, 2)",
                                  "zeros(8) shape(2, 3) strides(3, 1)"}) {
        expect_output("copy.cube --arg 'out=" + out + "'", bytes_of<i32>({0, 2, 4, 1, 3, 5}));
        EXPECT_THAT(folder.read("out.npy"), HasSubstr("'shape': (2, 3), }"));
    }
    expect_output("copy.cube --arg 'x=[7]' --arg 'out=[0] shape()'", bytes_of<i32>({7}));
    EXPECT_THAT(folder.read("out.npy"), HasSubstr("'shape': (), }"));
}

TEST_F(TensorFiles, KeepAShapeThatNeedsALongHeader) {
    std::string ones;
    for (int axis = 0; axis < 63; ++axis)
        ones += "1, ";
    output_of("run copy.cube --out . --arg 'out=zeros(2) shape(" + ones + "2)'");
    EXPECT_EQ(folder.read("out.npy").size() % 64, 8U);
    folder.write("rank.cube", "kernel k(x: Tensor<i32>, out: mut [u32]) { out[0] = rank(x); }");
    output_of("run rank.cube --cubes 1 --dim 1 --arg x=out.npy --arg 'out=[0]' --out .");
    EXPECT_EQ(data_in("out.npy"), bytes_of<u32>({64}));
    expect_failure("run copy.cube --arg 'out=zeros(2) shape(" + ones + "1, 2)'", 2,
                   "at most 64 axes, not 65");
}

TEST_F(TensorFiles, RunTheSameOncePrinted) {
    for (const std::string form : {"", " --lowered"}) {
        folder.write("again.cube", output_of("emit facts.cube --to ir" + form));
        EXPECT_THAT(folder.read("again.cube"), HasSubstr("(x: Tensor<f32x2>, d: u32, out: mut [u32])"));
        expect_output("again.cube", bytes_of<u32>({2, 3, 6, 6, 12, 2}));
        folder.write("again.cube", output_of("emit copy.cube --to ir" + form));
        expect_output("again.cube", bytes_of<i32>({0, 2, 4, 1, 3, 5}));
    }
}

TEST_F(TensorFiles, RefuseShapesThatDoNotFit) {
    const auto refused = [&](const std::string& argument, const std::string& message) {
        expect_failure("run facts.cube --arg '" + argument + "'", 2, message);
    };
    refused("x=iota(4) shape(3, 2)", "needs 6 elements, but its memory has 4 (argument `x`)");
    refused("x=iota(8) shape(3, 2)", "has 6 elements, not 8");
    refused("x=iota(8) shape(4, 2) strides(1)", "one stride for each axis");
    refused("x=iota(8) strides(1)", "give `shape(...)` before");
    refused("out=iota(6) shape(6)", "`out` has no shape");
    refused("x.metadata=[1]", "it has x, d, out");
    folder.write("plain.cube", "kernel k(out: mut [u32]) { out[0] = shape(out, 0); }");
    expect_failure("run plain.cube", 2,
                   "`shape` takes a parameter declared as `Tensor<T>`, which `out` is not");
}

} // namespace
} // namespace cuberef::test
