#include "rig.hpp"

#include "interp/interp.hpp"
#include "interp/lanes.hpp"
#include "ir/float_environment.hpp"
#include "ir/typing.hpp"
#include "ir/verify.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <utility>

namespace cuberef::interp::testing {
namespace {

/// A copy of some bytes that touches an inaccessible page.
class Fenced {
public:
    Fenced(const Bytes& contents, bool fence_after) : size_(contents.size()) {
        const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
        const std::size_t usable = (size_ / page + 1) * page;
        mapped_ = usable + 2 * page;
        mapping_ =
            static_cast<std::byte*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
        if (mprotect(mapping_ + page, usable, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
        data_ = mapping_ + page + (fence_after ? usable - size_ : 0);
        std::ranges::copy(contents, data_);
    }
    ~Fenced() { munmap(mapping_, mapped_); }
    Fenced(const Fenced&) = delete;
    Fenced& operator=(const Fenced&) = delete;

    std::byte* data() const { return data_; }
    Bytes contents() const { return {data_, data_ + size_}; }

private:
    std::size_t size_;
    std::size_t mapped_;
    std::byte* mapping_;
    std::byte* data_;
};

} // namespace

void on_each_target(const std::function<void()>& body) {
    for (const i64 target : hwy::SupportedAndGeneratedTargets()) {
        SCOPED_TRACE(hwy::TargetName(target));
        hwy::SetSupportedTargetsForTest(target);
        body();
        if (::testing::Test::HasFailure()) break;
    }
    hwy::SetSupportedTargetsForTest(0);
}

Rig::Rig(u32 units, u32 plane, Scalar address) {
    lowered.kernel.address = address;
    lowered.specialisation = {units, plane};
}

u32 Rig::buffer(Type element, Bytes contents, bool writable) {
    buffers.push_back(std::move(contents));
    return build.add_memory({"m" + std::to_string(buffers.size()), ir::Space::Global, element, 0, writable});
}

u32 Rig::shared(Type element, u64 length) {
    return build.add_memory(
        {"s" + std::to_string(lowered.kernel.memories.size()), ir::Space::Shared, element, length, true});
}

u32 Rig::constants(Type element, Bytes contents) {
    return build.add_memory({"c" + std::to_string(lowered.kernel.memories.size()), ir::Space::Constant,
                             element, contents.size() / element.bytes(), false, std::move(contents)});
}

ir::Values Rig::load(u32 memory, ir::Value index) {
    const Type type = lowered.kernel.memories[memory].element;
    return build.append(
        {.code = ir::Opcode::LoadLanes, .type = type, .guarded = true, .target = memory, .operands = {index}},
        ir::Types(type.lanes, ir::widened(type.scalar)));
}

void Rig::store(u32 memory, ir::Value index, ir::Values lanes) {
    lanes.insert(lanes.begin(), index);
    atomic(ir::Opcode::StoreLanes, memory, std::move(lanes));
}

ir::Values Rig::atomic(ir::Opcode code, u32 memory, ir::Values operands) {
    return build.append({.code = code,
                         .type = lowered.kernel.memories[memory].element,
                         .guarded = true,
                         .target = memory,
                         .operands = std::move(operands)});
}

void Rig::when(ir::Value condition, const std::function<void()>& body) {
    build.open();
    body();
    build.if_(condition, build.close());
}

const passes::Lowered& Rig::finish() {
    if (!std::exchange(finished_, true)) {
        build.finish();
        ir::verify_core(lowered.kernel);
    }
    return lowered;
}

u32 Rig::run(Dim3 cubes, u64 first) {
    const auto executable = compile(passes::Lowered(finish()));
    const ir::DefaultFloatEnvironment environment;
    const std::vector<Bytes> initial = buffers;
    u32 outcome = 0;
    for (const bool fence_after : {true, false}) {
        std::list<Fenced> copies;
        std::vector<engine::Binding> bindings;
        bindings.reserve(initial.size());
        for (const Bytes& bytes : initial)
            bindings.push_back({copies.emplace_back(bytes, fence_after).data(), bytes.size()});
        const Fenced scratch(Bytes(executable->scratch_bytes(), std::byte(fence_after ? 0xA5 : 0)),
                             fence_after);
        const engine::Frame frame{bindings.data(), cubes, stopped ? 1U : 0U};
        outcome = executable->run(frame, scratch.data(), first, cubes.volume());
        std::vector<Bytes> after;
        for (const Fenced& copy : copies)
            after.push_back(copy.contents());
        EXPECT_TRUE(fence_after || after == buffers)
            << "the results depend on where memory is, or on scratch";
        buffers = after;
    }
    return outcome;
}

u64 element_at(const Bytes& bytes, std::size_t index, unsigned size) {
    u64 value = 0;
    std::memcpy(&value, &bytes.at(index * size), size);
    return value;
}

void set_element(Bytes& bytes, std::size_t index, unsigned size, u64 value) {
    std::memcpy(&bytes.at(index * size), &value, size);
}

u64 Random::bits() {
    u64 mixed = state_ += 0x9E3779B97F4A7C15;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
    return mixed ^ mixed >> 31;
}

Bytes Random::bytes(std::size_t count) {
    Bytes made(count);
    for (std::byte& byte : made)
        byte = static_cast<std::byte>(bits());
    return made;
}

} // namespace cuberef::interp::testing
