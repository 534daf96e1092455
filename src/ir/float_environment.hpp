#pragma once

#include <cstdint>

namespace cuberef::ir {

/// While it lives, this thread rounds to nearest even, keeps subnormals and traps on nothing.
class DefaultFloatEnvironment {
public:
    DefaultFloatEnvironment() : saved_(control()) { set_control(standard); }
    ~DefaultFloatEnvironment() { set_control(saved_); }
    DefaultFloatEnvironment(const DefaultFloatEnvironment&) = delete;
    DefaultFloatEnvironment& operator=(const DefaultFloatEnvironment&) = delete;

private:
    // <cfenv> also saves the x87 unit, which costs as much as a small launch.
#ifdef __x86_64__
    using Word = std::uint32_t;
    static constexpr Word standard = 0x1F80;
    static Word control() { return __builtin_ia32_stmxcsr(); }
    static void set_control(Word word) { asm volatile("ldmxcsr %0" : : "m"(word) : "memory"); }
#else
    using Word = std::uint64_t;
    static constexpr Word standard = 0;
    static Word control() {
        Word word = 0;
        asm volatile("mrs %0, fpcr" : "=r"(word));
        return word;
    }
    static void set_control(Word word) { asm volatile("msr fpcr, %0" : : "r"(word) : "memory"); }
#endif

    Word saved_;
};

} // namespace cuberef::ir
