// One access with an arbitrary index, to each kind of array: a stray read gives 0, and a stray write or
// atomic changes nothing.
#include "property.hpp"
#include "sandbox.hpp"
#include "support/engines.hpp"

#include <cuberef/program.hpp>

#include <fmt/format.h>

namespace cuberef::test {
namespace {

enum class Place : u8 { Buffer, Shared, Local, Constant, Lanes };
enum class Access : u8 { Read, Write, AtomicAdd, AtomicReplace };

/// The index of each unit, and the expression that gives it.
struct Indices {
    Scalar type = Scalar::U32;
    std::string expression{};
    u64 stride = 0, offset = 0;
    std::vector<u64> values{};
};

u64 choose_offset(const Choices& choose, u32 length, u32 bits) {
    switch (choose.below(6)) {
    case 0: return 0;
    case 1: return choose.below(length + 3);
    case 2: return u64{length} - choose.below(70);
    case 3: return 0 - u64{choose.below(70)};
    case 4: return choose.near_power_of_two(bits) - choose.below(20);
    default: return 0 - choose.near_power_of_two(bits);
    }
}

Indices choose_indices(const Choices& choose, const Geometry& geometry, Scalar type, u32 length) {
    Indices indices{type};
    const u32 bits = bit_width(indices.type);
    const u64 mask = ~u64{0} >> (64 - bits);
    const u64 offset = indices.offset = choose_offset(choose, length, bits) & mask;
    const u64 stride = indices.stride =
        mask & (choose.one_in(8) ? choose.near_power_of_two(bits)
                                 : choose.among<i64>({1, 1, 1, 1, 0, 2, 3, 4, 7, 16, 33, -1, -2}));
    const char* base = choose.among({"ABSOLUTE_POS", "UNIT_POS", "ABSOLUTE_POS", "UNIT_POS", "ABSOLUTE_POS_X",
                                     "UNIT_POS_X", "UNIT_POS_Y", "UNIT_POS_PLANE", "CUBE_POS", "PLANE_POS"});
    const Choices scatter = Choices::from_seed(choose.below(1000));

    struct Form {
        const char* text;
        std::function<u64(u64 base, u64 row)> value;
    };
    const auto affine = [=](u64 b, u64) { return b * stride + offset; };
    const Form form = choose.among<Form>({
        {"{b} as {T} * stride + offset", affine},
        {"{b} as {T} * stride + offset", affine},
        {"({b} as u32 * stride as u32 + offset as u32) as {T}",
         [=](u64 b, u64) { return u64{u32(affine(b, 0))}; }},
        {"({b} as i32 * stride as i32 + offset as i32) as {T}",
         [=](u64 b, u64) { return u64(i32(affine(b, 0))); }},
        {"offset", [=](u64, u64) { return offset; }},
        {"({b} as {T} ^ stride) + offset", [=](u64 b, u64) { return (b ^ stride) + offset; }},
        {"{b} as {T} / max(stride, 1) + offset",
         [=](u64 b, u64) { return b / std::max<u64>(stride, 1) + offset; }},
        {"ABSOLUTE_POS_Y as {T} * stride + {b} as {T} + offset",
         [=](u64 b, u64 row) { return row * stride + b + offset; }},
        {"loaded[unit]", affine},
        {"loaded[unit]",
         [&](u64 b, u64) { return scatter.one_in(20) ? choose_offset(scatter, length, bits) : b + offset; }},
        {"loaded[unit]", [&](u64, u64) { return choose_offset(scatter, length, bits); }},
    });
    indices.expression =
        fmt::format(fmt::runtime(form.text), fmt::arg("b", base), fmt::arg("T", to_string(indices.type)));
    const auto base_of = builtin(geometry, base), row_of = builtin(geometry, "ABSOLUTE_POS_Y");
    for (u32 cube = 0; cube < geometry.cube_count(); ++cube)
        for (u32 unit = 0; unit < geometry.cube_size(); ++unit)
            indices.values.push_back(form.value(base_of(cube, unit), row_of(cube, unit)) & mask);
    return indices;
}

u64 encode(Scalar type, double value) {
    return is_float(type) ? encode_float(type, value) : static_cast<u64>(value);
}

/// A buffer from the bits of each scalar, or of each part of a complex one.
RawBuffer make_buffer(Scalar type, std::size_t count, const std::function<u64(std::size_t)>& bits_of) {
    RawBuffer buffer(type, count);
    const std::size_t width = size_of(component_of(type));
    for (std::size_t i = 0; i < buffer.bytes().size() / width; ++i) {
        const u64 bits = bits_of(i);
        std::memcpy(&buffer.bytes()[i * width], &bits, width);
    }
    return buffer;
}

/// The kernel copies `initial` into the array and two neighbours, makes its access, and copies all three to
/// `final`. A buffer is accessed in `final` itself.
class Experiment {
public:
    Experiment(const Choices& choose, Place place, Bounds bounds)
        : place_(place), bounds_(bounds), geometry_(Geometry::choose(choose, {})),
          variant_(Variant::choose(choose)) {
        choose_access(choose);
        choose_length(choose);
        const bool wide = place != Place::Lanes && choose.one_in(2);
        indices_ = choose_indices(choose, geometry_, wide ? Scalar::U64 : Scalar::U32, length_);
        literal_indices_ = choose.one_in(2);
        active_below_ = choose.one_in(3) ? choose.below(geometry_.cube_size() + 1) : ~0U;
        idle_every_ = choose.one_in(4) ? choose.between(2, 9) : 0;
    }

    std::string run(Engine engine) const {
        const std::vector<RawBuffer> inputs = make_inputs();
        const std::string complaint = launch_in_sandbox(Program::parse(kernel()).kernel(), inputs, geometry_,
                                                        variant_, {.engine = engine, .bounds = bounds_},
                                                        [&](auto buffers) { return judge(inputs, buffers); });
        if (complaint.empty()) return {};
        return fmt::format("{}\n{}{}, planes of {}, ballast {}, length {}, stride {}, offset {}\nindices: {}",
                           complaint, kernel(), geometry_.spelling(), geometry_.plane,
                           variant_.ballast_bytes(), length_, indices_.stride, indices_.offset,
                           fmt::join(indices_.values, " "));
    }

private:
    enum Position : u8 { Initial, Written, Final, Seen };
    static constexpr u32 written_count = 7;
    static constexpr double atomic_operand = 120;

    bool is_atomic() const { return access_ >= Access::AtomicAdd; }
    bool is_per_unit() const { return place_ == Place::Local || place_ == Place::Lanes; }
    bool is_active(u32 unit) const {
        return unit % geometry_.cube_size() < active_below_ && (idle_every_ == 0 || unit % idle_every_ != 1);
    }
    /// The array and its neighbours, in elements. The array comes first.
    u32 image_length() const {
        return place_ == Place::Shared || place_ == Place::Local ? 3 * length_ : length_;
    }
    u32 owner_of(u32 unit) const {
        if (place_ == Place::Shared) return unit / geometry_.cube_size();
        return is_per_unit() ? unit : 0;
    }
    u32 owners() const { return owner_of(geometry_.units() - 1) + 1; }

    void choose_access(const Choices& choose) {
        const u32 kinds = is_per_unit() ? 2 : 3;
        access_ = place_ == Place::Constant ? Access::Read : Access(choose.below(kinds));
        if (is_atomic() && choose.one_in(2)) access_ = Access::AtomicReplace;
        atomic_ = access_ == Access::AtomicAdd ? "atomic_add" : choose.among({"atomic_max", "atomic_swap"});
        keeps_old_value_ = is_atomic() && choose.one_in(2);

        std::vector<Scalar> scalars{Scalar::U32, Scalar::F32, Scalar::F32, Scalar::U32};
        for (std::size_t i = 0; i < scalar_table.size(); ++i)
            if (is_in(Scalar(i), holds_numbers() ? family::real : family::any)) scalars.push_back(Scalar(i));
        if (is_atomic()) std::erase_if(scalars, [](Scalar scalar) { return size_of(scalar) < 4; });
        element_.scalar = choose.among(scalars);
        if (!is_atomic() && place_ != Place::Lanes)
            element_.lanes = place_ == Place::Buffer && choose.one_in(8) ? choose.among({5, 8, 16})
                                                                         : choose.among({1, 1, 1, 2, 3, 4});
        read_only_ = access_ == Access::Read && choose.one_in(2);
    }

    void choose_length(const Choices& choose) {
        if (place_ == Place::Lanes) {
            length_ = choose.among({2, 3, 4, 5, 8, 16});
        } else if (place_ == Place::Buffer) {
            length_ = choose.one_in(2) ? choose.below(choose.among({1, 4, 70, 1100}))
                                       : geometry_.units() + choose.below(3) - 1;
        } else {
            // Shared memory is limited, and every unit has a local array of its own.
            const u32 room = (place_ == Place::Local ? 256 : 8192) / element_.bytes();
            length_ =
                choose.between(1, std::clamp(room, 1U, choose.among({4U, 20U, geometry_.cube_size() + 9})));
        }
    }

    /// Otherwise the elements are bit patterns, in which no byte is 0.
    bool holds_numbers() const { return is_atomic() || place_ == Place::Constant; }

    static u32 initial_number(std::size_t i) { return 1 + i % 97; }

    u64 initial_bits(std::size_t i) const {
        if (holds_numbers()) return encode(element_.scalar, initial_number(i));
        return element_.scalar == Scalar::Bool ? 1 : 0x0101010101010101 * (1 + i % 127);
    }

    std::vector<RawBuffer> make_inputs() const {
        const Scalar scalar = element_.scalar;
        const std::size_t image = std::size_t{image_length()} * element_.lanes;
        const auto initial = [&](std::size_t i) { return initial_bits(i); };
        const auto written = [&](std::size_t i) { return scalar == Scalar::Bool ? 0 : ~initial_bits(i); };
        const auto index = [&](u64 value) {
            return make_buffer(indices_.type, 1, [&](std::size_t) { return value; });
        };
        const auto filled = [&](std::size_t count) {
            return make_buffer(scalar, count, [&](std::size_t) { return written(0); });
        };
        return {
            make_buffer(scalar, image, initial),
            make_buffer(scalar, written_count * element_.lanes, written),
            place_ == Place::Buffer || place_ == Place::Constant ? make_buffer(scalar, image, initial)
                                                                 : filled(image * owners()),
            filled(geometry_.units() * element_.lanes),
            make_buffer(indices_.type, geometry_.units(), [&](std::size_t i) { return indices_.values[i]; }),
            index(indices_.stride),
            index(indices_.offset)};
    }

    /// The text that comes before and after the access.
    std::pair<std::string, std::string> frame() const {
        const std::string type = to_string(element_);
        if (place_ == Place::Buffer) return {};
        if (place_ == Place::Lanes) return {"let mut data = initial[0];", "final[unit] = data;"};
        if (place_ == Place::Constant) {
            std::vector<u32> values(length_ * element_.lanes);
            for (u32 i = 0; i < values.size(); ++i)
                values[i] = initial_number(i);
            return {fmt::format("const data: [{}; {}] = [{}];", type, length_, fmt::join(values, ", ")), ""};
        }
        const bool shared = place_ == Place::Shared;
        const auto fill_in = [&](const char* text) {
            return fmt::format(fmt::runtime(text), fmt::arg("space", shared ? "shared" : "local"),
                               fmt::arg("T", type), fmt::arg("n", length_),
                               fmt::arg("sync", shared ? "sync_cube();" : ""),
                               fmt::arg("owner", shared ? "cube" : "unit"),
                               fmt::arg("each", shared ? fmt::format("UNIT_POS..{} step CUBE_DIM", length_)
                                                       : fmt::format("0..{}", length_)));
        };
        return {fill_in(R"({space} below: [{T}; {n}]; {space} data: [{T}; {n}]; {space} above: [{T}; {n}];
    for k in {each} {{ data[k] = initial[k]; below[k] = initial[{n} + k]; above[k] = initial[2 * {n} + k]; }}
    {sync})"),
                fill_in(R"({sync}
    for k in {each} {{
        let at = {owner} * 3 * {n} + k;
        final[at] = data[k]; final[at + {n}] = below[k]; final[at + 2 * {n}] = above[k];
    }})")};
    }

    std::string access() const {
        const char* buffer = read_only_ ? "initial" : "final";
        const std::string cell = fmt::format("{}[i]", place_ == Place::Buffer ? buffer : "data");
        // Units with the same index write the same value.
        if (access_ == Access::Write) return fmt::format("{} = written[i % {}];", cell, written_count);
        if (access_ == Access::Read) return fmt::format("seen[unit] = {};", cell);
        return fmt::format("{}{}({}, {});", keeps_old_value_ ? "seen[unit] = " : "", atomic_, cell,
                           access_ == Access::AtomicAdd ? 1 : atomic_operand);
    }

    std::string kernel() const {
        const std::string index_type = to_string(indices_.type);
        const std::string parameters =
            fmt::format("initial: [{0}], written: [{1}], final: mut [{0}], seen: mut [{1}], loaded: [{2}], "
                        "stride: {2}, offset: {2}",
                        to_string(place_ == Place::Lanes ? Type(element_.scalar, length_) : element_),
                        to_string(element_), index_type);
        const auto [before, after] = frame();
        std::string active = active_below_ == ~0U ? "true" : fmt::format("UNIT_POS < {}", active_below_);
        if (idle_every_ != 0) active += fmt::format(" && unit % {} != 1", idle_every_);
        const std::string literals = fmt::format("let stride: {0} = {1}; let offset: {0} = {2};", index_type,
                                                 indices_.stride, indices_.offset);
        return fmt::format(
            R"({} {{
    let cube = CUBE_POS as u32;
    let unit = cube * CUBE_DIM + UNIT_POS;
    {}
    {}
    let i = {};
    if {} {{ {} }}
    {}
}}
)",
            variant_.heading("stray", {parameters}), literal_indices_ ? literals : "", before,
            indices_.expression, active, access(), after);
    }

    /// The element that a unit's access reaches, if any.
    std::optional<u32> target_of(u32 unit) const {
        if (indices_.values[unit] < length_) return static_cast<u32>(indices_.values[unit]);
        const bool clamps = bounds_ == Bounds::Clamp && place_ == Place::Buffer && length_ != 0;
        return clamps ? std::optional(length_ - 1) : std::nullopt;
    }

    u64 after_atomic(u64 bits) const {
        const Scalar type = element_.scalar;
        if (access_ == Access::AtomicReplace) return encode(type, atomic_operand);
        return is_float(type) ? encode_float(type, decode_float(type, bits) + 1) : bits + 1;
    }

    /// Plays the units one after another. Only where clamped writes meet is there more than one right answer.
    std::string judge(const std::vector<RawBuffer>& inputs,
                      std::span<const std::span<const std::byte>> results) const {
        const std::size_t width = size_of(component_of(element_.scalar)), parts = element_.bytes() / width;
        const std::size_t image = image_length() * parts;
        const auto input = [&](Position buffer, std::size_t i) {
            return bits_at(inputs[buffer].bytes(), width, i);
        };
        std::vector<std::vector<u64>> allowed(image * owners());
        std::vector<bool> overwritten(allowed.size());
        for (std::size_t i = 0; i < allowed.size(); ++i)
            allowed[i] = {input(Initial, i % image)};

        for (std::size_t i = 0; i < geometry_.units() * parts; ++i) {
            const u32 unit = i / parts;
            const bool sees = is_active(unit) && (access_ == Access::Read || keeps_old_value_);
            u64 expected = sees ? 0 : input(Seen, i);
            if (const auto target = target_of(unit); target && is_active(unit)) {
                const std::size_t cell = owner_of(unit) * image + *target * parts + i % parts;
                if (sees) expected = allowed[cell][0];
                if (is_atomic()) allowed[cell][0] = after_atomic(allowed[cell][0]);
                if (access_ == Access::Write) {
                    if (!overwritten[cell]) allowed[cell].clear();
                    overwritten[cell] = true;
                    allowed[cell].push_back(
                        input(Written, indices_.values[unit] % written_count * parts + i % parts));
                }
            }
            if (const u64 seen = bits_at(results[Seen], width, i); seen != expected)
                return fmt::format("unit {} saw {:#x} in part {} of element {}, not {:#x}", unit, seen,
                                   i % parts, indices_.values[unit], expected);
        }
        for (std::size_t i = 0; i < allowed.size(); ++i)
            if (const u64 bits = bits_at(results[Final], width, i); !std::ranges::contains(allowed[i], bits))
                return fmt::format("part {} of final[{}] is {:#x}, not {:#x}", i % parts, i / parts, bits,
                                   allowed[i][0]);
        return {};
    }

    Place place_;
    Bounds bounds_;
    Geometry geometry_;
    Variant variant_;
    Access access_ = Access::Read;
    const char* atomic_ = "";
    Type element_;
    u32 length_ = 0;
    Indices indices_;
    u32 active_below_ = 0, idle_every_ = 0;
    bool keeps_old_value_ = false, read_only_ = false, literal_indices_ = false;
};

class Stray : public OnEachEngine {
protected:
    static void check(int cases, const std::vector<Place>& places, Bounds bounds = Bounds::Checked) {
        check_choices(cases, [&](const Choices& choose) {
            return Experiment(choose, choose.among(places), bounds).run(GetParam());
        });
    }
};

TEST_P(Stray, InBuffers) {
    check(200, {Place::Buffer});
}

TEST_P(Stray, InSharedArrays) {
    check(60, {Place::Shared});
}

TEST_P(Stray, InLocalArrays) {
    check(40, {Place::Local});
}

TEST_P(Stray, InConstantArrays) {
    check(40, {Place::Constant});
}

TEST_P(Stray, InTheLanesOfALine) {
    check(40, {Place::Lanes});
}

TEST_P(Stray, ClampedToTheLastElementOfABuffer) {
    check(60, {Place::Buffer}, Bounds::Clamp);
}

TEST_P(Stray, NotClampedInOtherArrays) {
    check(30, {Place::Constant, Place::Shared, Place::Local, Place::Lanes}, Bounds::Clamp);
}

CUBEREF_ON_EACH_ENGINE(Stray);

} // namespace
} // namespace cuberef::test
