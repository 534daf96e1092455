#include "property.hpp"

#include "sample.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace cuberef::test {
namespace {

u64 setting(const char* name, u64 otherwise) {
    const char* text = std::getenv(name);
    return text && *text ? std::stoull(text) : otherwise;
}

void check(int cases, const std::function<std::string()>& property) {
    using namespace rc::detail;
    TestParams parameters;
    parameters.seed = setting("CUBEREF_SEED", 1);
    parameters.maxSuccess = static_cast<int>(setting("CUBEREF_CASES", cases));
    // More discards than this mean that the generator is broken.
    parameters.maxDiscardRatio = parameters.maxSuccess < 20 ? 10 : 1;
    const auto body = [&] {
        if (const std::string complaint = property(); !complaint.empty())
            throw CaseResult(CaseResult::Type::Failure,
                             complaint); // NOLINT(bugprone-std-exception-baseclass)
    };
    const TestResult result = checkTestable(body, TestMetadata{}, parameters);
    if (FailureResult failure; result.match(failure)) {
        ADD_FAILURE() << "CUBEREF_SEED=" << parameters.seed << ", case " << failure.numSuccess + 1 << ":\n"
                      << failure.description;
    } else if (!result.is<SuccessResult>()) {
        std::ostringstream message;
        printResultMessage(result, message);
        ADD_FAILURE() << message.str();
    }
}

/// Shrinking goes on from the edit that last worked, since those before it have just failed.
struct Shrinking {
    Sample sample;
    std::size_t next_edit = 0;
};

rc::Seq<Shrinking> smaller(const Shrinking& state) {
    const std::size_t count = count_simplifications(state.sample);
    return rc::seq::map(rc::seq::range<std::size_t>(0, count), [=](std::size_t step) {
        const std::size_t edit = (state.next_edit + step) % count;
        return Shrinking{simplified(state.sample, edit), edit};
    });
}

} // namespace

void check_choices(int cases, const std::function<std::string(const Choices&)>& property) {
    check(cases, [&] {
        return property(
            {[](u32 bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, bound)); }});
    });
}

void check_samples(int cases, const std::function<std::string(const Sample&)>& property) {
    const auto seeds = rc::gen::noShrink(rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<u64>()));
    const auto samples =
        rc::gen::shrink(rc::gen::map(seeds, [](u64 seed) { return Shrinking{generate(seed)}; }), smaller);
    check(cases, [&] {
        try {
            return property((*samples).sample);
        } catch (const Unfit& reason) {
            RC_DISCARD(reason.what());
        }
        return std::string();
    });
}

} // namespace cuberef::test
