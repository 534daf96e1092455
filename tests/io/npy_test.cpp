#include "io/files.hpp"
#include "io/npy.hpp"
#include "support/failure.hpp"
#include "support/npy_bytes.hpp"
#include "support/scratch_folder.hpp"

#include <gmock/gmock.h>

namespace cuberef::test {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

class Npy : public testing::Test {
protected:
    template <class T>
    std::vector<T> read(const std::string& contents) const {
        const Buffer<T> buffer(io::read_npy(folder.write("a.npy", contents), scalar_of<T>));
        return {buffer.begin(), buffer.end()};
    }

    std::string refusal(const std::string& contents, Scalar type = Scalar::U8) const {
        return failure_of([&] { io::read_npy(folder.write("a.npy", contents), type); });
    }

    ScratchFolder folder;
};

TEST_F(Npy, ReadsEachVersion) {
    for (const char version : {1, 2, 3})
        EXPECT_THAT(read<f32>(npy_bytes("<f4", "(2, 1)", bytes_of<f32>({1.5, -2}), false, version)),
                    ElementsAre(1.5, -2));
}

TEST_F(Npy, ReadsNoAxesAndNoElements) {
    EXPECT_THAT(read<u8>(npy_bytes("|u1", "()", "\7")), ElementsAre(7));
    EXPECT_THAT(read<u8>(npy_bytes("|u1", "(0,)", "")), IsEmpty());
    EXPECT_THAT(read<u8>(npy_bytes("|u1", "(99999999999, 99999999999, 0)", "", true)), IsEmpty());
}

TEST_F(Npy, ReadsFortranOrderAsRowMajor) {
    std::vector<u16> stored;
    for (u16 k = 0; k < 4; ++k)
        for (u16 j = 0; j < 3; ++j)
            for (u16 i = 0; i < 2; ++i)
                stored.push_back(i * 12 + j * 4 + k);
    const std::vector<u16> values = read<u16>(npy_bytes("<u2", "(2, 3, 1, 4)", bytes_of(stored), true));
    std::ranges::sort(stored);
    EXPECT_EQ(values, stored);
}

TEST_F(Npy, ReadsBigEndian) {
    EXPECT_THAT(read<u32>(npy_bytes(">u4", "(1,)", "\1\2\3\4")), ElementsAre(0x01020304));
    EXPECT_THAT(read<c32>(npy_bytes(">c8", "(1,)", {"\x3F\x80\0\0\x40\0\0\0", 8})), ElementsAre(c32(1, 2)));
}

TEST_F(Npy, ReadsOtherWritersHeaders) {
    const std::string header = R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})";
    EXPECT_THAT(read<u8>(std::string("\x93NUMPY\1") + '\0' + static_cast<char>(header.size()) + '\0' +
                         header + "\1\2"),
                ElementsAre(1, 2));
}

TEST_F(Npy, RefusesAFileCutAnywhere) {
    const std::string whole = npy_bytes("|u1", "(3,)", "abc");
    for (std::size_t length = 0; length < whole.size(); ++length)
        EXPECT_THAT(refusal(whole.substr(0, length)),
                    HasSubstr(length < 6 ? "is not a .npy file" : "is cut short"));
}

TEST_F(Npy, RefusesDamage) {
    EXPECT_THAT(refusal("PK\3\4...."),
                EndsWith("a.npy is an .npz archive; save one array with `numpy.save`"));
    EXPECT_THAT(refusal(npy_bytes("|u1", "(1,)", "a", false, 4)),
                EndsWith("has format version 4, not 1, 2 or 3"));
    EXPECT_THAT(refusal(npy_bytes("|u1", "(1,)", "ab")),
                EndsWith("is too long: its shape needs 1 bytes of data, and it has 2"));
    EXPECT_THAT(refusal(npy_bytes("|u1", "(4294967296, 4294967296)", "")), HasSubstr("is cut short"));
    for (const char* shape : {"(-1,)", "(1", "1", "(99999999999999999999,)", "(1,), 'extra': 1"})
        EXPECT_THAT(refusal(npy_bytes("|u1", shape, "a")), EndsWith("has a damaged header")) << shape;
}

TEST_F(Npy, SaysHowToMendTheWrongType) {
    EXPECT_THAT(refusal(npy_bytes("<f8", "(0,)", ""), Scalar::F32),
                EndsWith("holds float64, not f32; save `array.astype(\"float32\")`"));
    EXPECT_THAT(refusal(npy_bytes("<V2", "(0,)", ""), Scalar::BF16),
                EndsWith("holds 'V2', not the bits of bf16; save `array.view(\"uint16\")` of a bf16 array"));
    EXPECT_THAT(refusal(npy_bytes("|O", "(0,)", "")), HasSubstr("holds 'O', not u8"));
}

TEST_F(Npy, WritesEachTypeAsNumPyNamesIt) {
    const std::vector<std::string> dtypes{"|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4",
                                          "<u8", "<f2", "<u2", "<f4", "<f8", "|u1", "|u1", "<f4",
                                          "<f4", "|u1", "|u1", "|u1", "|u1", "|u1", "<c8", "<c16"};
    for (std::size_t i = 0; i < scalar_table.size(); ++i) {
        const auto type = static_cast<Scalar>(i);
        const std::string header = io::npy_header(type, {3});
        EXPECT_THAT(header,
                    HasSubstr("{'descr': '" + dtypes.at(i) + "', 'fortran_order': False, 'shape': (3,), }"));
        EXPECT_EQ(header.size() % 64, 0U);
        EXPECT_EQ(
            io::read_npy(folder.write("a.npy", header + std::string(3 * size_of(type), '\1')), type).size(),
            3U);
    }
}

TEST(StagedFiles, AppearOnlyOnCommit) {
    const ScratchFolder folder;
    folder.write("a", "old");
    io::StagedFiles files(folder.path());
    files.write("a", "new", {});
    files.write("b", "head", std::as_bytes(std::span("s", 1)));
    EXPECT_EQ(folder.read("a"), "old");
    files.commit();
    EXPECT_THAT(folder.entries(), ElementsAre("a", "b"));
    EXPECT_EQ(folder.read("a") + folder.read("b"), "newheads");
}

TEST(StagedFiles, LeaveNothingWithoutCommit) {
    const ScratchFolder folder;
    std::filesystem::create_directory(folder.path() / "kept");
    io::StagedFiles(folder.path() / "kept/new/inner/").write("a", "text", {});
    EXPECT_THAT(folder.entries(), ElementsAre("kept"));
}

} // namespace
} // namespace cuberef::test
