#pragma once

#include "math/support/columns.hpp"

#include <gtest/gtest.h>

namespace cuberef::math_test {

class OnEachEngine : public testing::TestWithParam<Engine> {
protected:
    void SetUp() override {
        if (!is_available(GetParam())) GTEST_SKIP() << "this build has no JIT";
    }

    static Columns evaluate(const Columns& inputs, const Formula& formula) {
        return math_test::evaluate(GetParam(), inputs, formula);
    }

    /// Reports the first case whose result does not have the bits that `expected` gives for it.
    static void expect_bits(std::string_view what, const Columns& inputs, const RawBuffer& results,
                            const std::function<u64(std::size_t)>& expected) {
        for (std::size_t i = 0; i < results.size(); ++i) {
            const u64 wanted = expected(i) & ir::value_mask(results.element());
            if (bits_at(results, i) != wanted)
                FAIL() << what << " of" << describe(inputs, i) << " gives" << describe({results}, i)
                       << ", not" << describe({column_of(results.element(), {wanted})}, 0);
        }
    }
};

#define CUBEREF_ON_EACH_ENGINE(Suite)                                                                        \
    INSTANTIATE_TEST_SUITE_P(Math, Suite, testing::Values(Engine::Interp, Engine::Jit),                      \
                             [](const auto& test) { return test.param == Engine::Jit ? "Jit" : "Interp"; })

} // namespace cuberef::math_test
