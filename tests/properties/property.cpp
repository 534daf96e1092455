#include "property.hpp"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <sstream>

namespace cuberef::test {
namespace {

u64 setting(const char* name, u64 otherwise) {
    const char* text = std::getenv(name);
    return text && *text ? std::stoull(text) : otherwise;
}

} // namespace

u64 chosen_seed() {
    return setting("CUBEREF_SEED", 1);
}

int chosen_cases(int usual) {
    return static_cast<int>(setting("CUBEREF_CASES", usual));
}

void check_choices(int cases, const std::function<std::string(const Choices&)>& property) {
    using namespace rc::detail;
    TestParams parameters;
    parameters.seed = chosen_seed();
    parameters.maxSuccess = chosen_cases(cases);
    const Choices choose{
        [](u32 bound) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0U, bound)); }};
    const auto body = [&] {
        if (const std::string complaint = property(choose); !complaint.empty())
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

} // namespace cuberef::test
