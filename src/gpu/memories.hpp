#pragma once

#include "gpu/code.hpp"
#include "gpu/names.hpp"

namespace cuberef::gpu {

/// How a kernel's parameters and arrays are declared and reached.
///
/// C lets a compiler assume that memory has one type. So a memory that is used as several, or that may
/// overlap another, is an array of unsigned words, and each access puts its value together from those.
class Memories {
public:
    Memories(const ir::Kernel& kernel, const Target& target, Names& names);

    /// How many of the op's type fit its memory.
    Code length(const ir::Op& op) const;
    /// For a guarded access.
    Code in_range(const ir::Op& op, const Code& index) const { return binary(index, "<", length(op)); }
    /// How many words one lane of the access takes.
    u32 words(const ir::Op& op) const;

    Code read(const ir::Op& op, const Code& index, u32 lane) const;
    /// Statements.
    std::vector<std::string> write(const ir::Op& op, const Code& index, u32 lane, const Code& value) const;
    /// A pointer for an atomic.
    Code cell(const ir::Op& op, const Code& index) const;

    /// The entry point's parameters, which it adds to the source's slots.
    std::vector<std::string> parameters(Source& source) const;
    /// What its body starts with, where no name can clash with a vendor's function. Both add their sizes to
    /// the source.
    std::string constants(Source& source) const;
    struct Arrays {
        std::string declarations, filling;
    };
    Arrays arrays(Source& source, bool with_exchange) const;

private:
    struct Array {
        std::string name;
        ir::Space space;
        u64 bytes;
        Scalar word;
        bool used = false;
        /// An atomic works on more than one word, so the array is aligned and padded.
        bool regrouped = false;
        bool by_value = false;
        /// The names of a buffer's further parameters.
        std::string length{}, offset{};

        u64 count() const {
            const u64 grain = regrouped ? sizeof(u64) : size_of(word);
            return std::max<u64>(1, (bytes + grain - 1) / grain * (grain / size_of(word)));
        }
    };

    void choose_words();
    Code word(const ir::Op& op, const Code& index, u32 position) const;
    std::string declaration(std::string_view prefix, const Array& array) const;

    const ir::Kernel& kernel_;
    const Target& target_;
    std::vector<Array> arrays_;
    std::string counter_;
};

} // namespace cuberef::gpu
