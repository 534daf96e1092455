#include "io/npy.hpp"

#include "io/files.hpp"
#include "io/gather.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>

namespace cuberef::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";

bool numpy_lacks(Scalar type) {
    return type == Scalar::BF16 || is_in(type, family::minifloat | family::packed);
}

/// A dtype without its byte order: "f4".
std::string type_code(Scalar type) {
    char kind = 'u';
    if (type == Scalar::Bool) kind = 'b';
    if (is_signed(type)) kind = 'i';
    if (is_float(type) && !numpy_lacks(type)) kind = 'f';
    if (is_complex(type)) kind = 'c';
    return fmt::format("{}{}", kind, size_of(type));
}

/// What NumPy's users call a type code: "float32".
std::string numpy_name(std::string_view code) {
    constexpr auto kinds = std::to_array<std::string_view>({"int", "uint", "float", "complex"});
    if (code == "b1") return "bool";
    unsigned bytes = 0;
    for (const std::string_view kind : kinds)
        if (code.starts_with(kind[0]) &&
            std::from_chars(code.begin() + 1, code.end(), bytes).ec == std::errc{})
            return fmt::format("{}{}", kind, 8 * bytes);
    return fmt::format("'{}'", code.substr(0, 20));
}

struct Header {
    std::string code;
    bool big_endian = false;
    bool fortran_order = false;
    std::vector<u64> shape;
    /// All that comes before the data.
    u64 bytes = 0;
};

/// Reads the Python dictionary that describes the array.
class HeaderParser {
public:
    HeaderParser(std::string_view text, const std::filesystem::path& path) : rest_(text), path_(path) {}

    Header parse() {
        Header header;
        unsigned seen = 0;
        expect("{");
        while (!accept("}")) {
            const std::string_view key = string();
            expect(":");
            if (key == "descr") {
                seen |= 1;
                descriptor(header);
            } else if (key == "fortran_order") {
                seen |= 2;
                header.fortran_order = accept("True");
                if (!header.fortran_order) expect("False");
            } else if (key == "shape") {
                seen |= 4;
                header.shape = tuple();
            } else {
                fail();
            }
            accept(",");
        }
        if (seen != 7) fail();
        return header;
    }

private:
    [[noreturn]] void fail(std::string_view cause = "has a damaged header") const {
        throw InputError(fmt::format("error: {} {}", path_.string(), cause));
    }

    void skip_blanks() { rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(" \t\r\n"))); }

    bool accept(std::string_view text) {
        skip_blanks();
        if (!rest_.starts_with(text)) return false;
        rest_.remove_prefix(text.size());
        return true;
    }

    void expect(std::string_view text) {
        if (!accept(text)) fail();
    }

    std::string_view string() {
        const std::string_view quote = accept("\"") ? "\"" : "'";
        if (quote == "'") expect(quote);
        const std::string_view text = rest_.substr(0, rest_.find(quote));
        rest_.remove_prefix(text.size());
        expect(quote);
        return text;
    }

    void descriptor(Header& header) {
        if (accept("[")) fail("holds records; save one of their fields");
        const std::string_view text = string();
        if (!std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) fail();
        header.big_endian = text.starts_with('>');
        header.code = text.substr(text.find_first_of("<>|=") == 0 ? 1 : 0);
    }

    std::vector<u64> tuple() {
        std::vector<u64> extents;
        expect("(");
        while (!accept(")")) {
            const auto [stop, error] = std::from_chars(rest_.begin(), rest_.end(), extents.emplace_back());
            if (error != std::errc{}) fail();
            rest_ = {stop, rest_.end()};
            accept("L"); // Python 2 wrote this after a long integer.
            accept(",");
        }
        return extents;
    }

    std::string_view rest_;
    const std::filesystem::path& path_;
};

/// Stops at 2^64 - 1.
u64 saturating_product(std::span<const u64> factors) {
    u64 product = 1;
    for (const u64 factor : factors)
        if (__builtin_mul_overflow(product, factor, &product)) product = ~u64{0};
    return product;
}

RawBuffer to_row_major(const RawBuffer& columns, std::vector<u64> shape) {
    std::erase(shape, 1);
    if (shape.size() < 2 || columns.size() == 0) return columns;
    std::vector<u64> strides{1};
    for (const u64 extent : shape)
        strides.push_back(strides.back() * extent);
    return gather(columns, columns.size(), shape, strides);
}

void swap_byte_order(const RawBuffer& buffer) {
    const std::size_t width = size_of(component_of(buffer.element()));
    for (std::size_t at = 0; at < buffer.bytes().size(); at += width)
        std::ranges::reverse(buffer.bytes().subspan(at, width));
}

std::string wrong_type(std::string_view held, Scalar wanted) {
    const std::string name = numpy_name(type_code(wanted));
    if (numpy_lacks(wanted))
        return fmt::format("holds {}, not the bits of {}; save `array.view(\"{}\")` of a {} array",
                           numpy_name(held), to_string(wanted), name, to_string(wanted));
    return fmt::format("holds {}, not {}; save `array.astype(\"{}\")`", numpy_name(held), to_string(wanted),
                       name);
}

InputError refusal(const std::filesystem::path& path, std::string_view cause) {
    return InputError{fmt::format("error: {} {}", path.string(), cause)};
}

Header read_header(InputFile& file, const std::filesystem::path& path) {
    const std::string start = file.read_text(magic.size());
    if (start.starts_with("PK")) throw refusal(path, "is an .npz archive; save one array with `numpy.save`");
    if (start != magic) throw refusal(path, "is not a .npy file; write it with `numpy.save`");
    u64 consumed = magic.size();
    const auto take = [&](std::size_t count) {
        std::string text = file.read_text(count);
        if (text.size() < count) throw refusal(path, "is cut short in its header");
        consumed += count;
        return text;
    };

    const auto version = static_cast<u8>(take(2)[0]);
    if (version < 1 || version > 3)
        throw refusal(path, fmt::format("has format version {}, not 1, 2 or 3", version));
    const std::string length_bytes = take(version == 1 ? 2 : 4);
    u32 length = 0;
    std::memcpy(&length, length_bytes.data(), length_bytes.size());
    Header header = HeaderParser(take(length), path).parse();
    header.bytes = consumed;
    return header;
}

} // namespace

Scalar npy_element(const std::filesystem::path& path) {
    InputFile file(path);
    const std::string code = read_header(file, path).code;
    // The types that NumPy has come before those that borrow their codes.
    for (std::size_t i = 0; i < scalar_table.size(); ++i)
        if (type_code(static_cast<Scalar>(i)) == code) return static_cast<Scalar>(i);
    throw refusal(path, fmt::format("holds {}, which is no kernel's element type", numpy_name(code)));
}

RawBuffer read_npy(const std::filesystem::path& path, Scalar element, std::vector<u64>* shape) {
    InputFile file(path);
    const Header header = read_header(file, path);
    if (header.code != type_code(element)) throw refusal(path, wrong_type(header.code, element));

    const u64 count = saturating_product(header.shape);
    const u64 expected = saturating_product(std::array<u64, 2>{count, size_of(element)});
    const u64 present = file.size() - header.bytes;
    if (present != expected)
        throw refusal(path,
                      fmt::format("{}: its shape needs {} bytes of data, and it has {}",
                                  present < expected ? "is cut short" : "is too long", expected, present));
    const RawBuffer buffer(element, count);
    buffer.mark_written();
    if (file.read(buffer.bytes()) != expected) throw refusal(path, "changed while it was read");
    if (shape) *shape = header.shape;
    if (header.big_endian) swap_byte_order(buffer);
    return header.fortran_order ? to_row_major(buffer, header.shape) : buffer;
}

std::string npy_header(Scalar element, const std::vector<u64>& shape) {
    const std::string description = fmt::format(
        "{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}", size_of(element) == 1 ? '|' : '<',
        type_code(element), fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
    // With the bytes before it and its newline, the description ends at a multiple of 64, as the format asks.
    constexpr std::size_t before = 10;
    const std::size_t length = (before + description.size() + 64) / 64 * 64 - before;
    return std::string(magic) + std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} +
           fmt::format("{:<{}}\n", description, length - 1);
}

} // namespace cuberef::io
