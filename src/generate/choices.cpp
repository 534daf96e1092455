#include "generate/choices.hpp"

#include "io/random.hpp"

namespace cuberef::generate {

Choices Choices::from_seed(u64 seed, u64 stream) {
    io::Random random(io::Random(io::Random(seed).next() + stream).next());
    return {[random](u32 bound) mutable { return static_cast<u32>((random.next() >> 32) * bound >> 32); }};
}

Choices Choices::from_bytes(std::span<const u8> bytes) {
    return {[bytes](u32 bound) mutable {
        u32 drawn = 0;
        for (u32 rest = bound - 1; rest > 0 && !bytes.empty(); rest >>= 8) {
            drawn = drawn << 8 | bytes.front();
            bytes = bytes.subspan(1);
        }
        return drawn % bound;
    }};
}

u64 Choices::bits() const {
    u64 drawn = 0;
    for (int part = 0; part < 4; ++part)
        drawn = drawn << 16 | below(1 << 16);
    return drawn;
}

u64 Choices::near_power_of_two(u32 width) const {
    const u32 exponent = one_in(2) ? below(width) : among({31U, 30U, 29U, 32U, width - 1, width - 2}) % width;
    return (u64{1} << exponent) + below(7) - 3;
}

} // namespace cuberef::generate
