#pragma once

#include <cuberef/dsl/recording.hpp>
#include <cuberef/dsl/typing.hpp>

#include <cstring>

/// An operator cannot have a default argument, but the implicit conversion of its operand can.
/// These wrappers check the operand's type and note the user's source line that way.
namespace cuberef::dsl {

/// `operand` without its C++ type. If it is a number, it is to become a `meets`.
template <class A>
Handle handle_of(A&& operand, [[maybe_unused]] Scalar meets) {
    Handle handle;
    if constexpr (KernelValue<A>) {
        handle = operand.handle();
        // What has a name was evaluated by an earlier statement.
        if constexpr (std::is_lvalue_reference_v<A>) handle.effects = {};
    } else if constexpr (Number<A>) {
        constexpr Scalar own = operand_type<A>().type.scalar;
        const ElementFor<own> number = operand;
        handle = {.kind = Handle::Kind::Number, .type = meets, .literal = {own}};
        std::memcpy(handle.literal.bits.data(), &number, sizeof number);
    }
    return handle;
}

struct Located {
    Handle handle;
    Site site;
};

/// Anything that can stand for a T.
template <class T>
struct Operand : Located {
    template <Readable A>
    Operand(A&& operand, Site at = Site::current())
        : Located{handle_of(std::forward<A>(operand), type_of<T>.scalar), at} {
        refuse<fit(operand_type<A>(), type_of<T>), T, A>();
    }
};

/// Orders types so that a line comes after its element.
template <class T>
inline constexpr unsigned rank =
    (Element<T> ? 0U : type_of<T>.lanes) * scalar_table.size() + static_cast<unsigned>(type_of<T>.scalar);

/// One side of an operator of `Value<T>`. Between two types, only the higher one's operator is viable.
template <class T>
struct Side : Operand<T> {
    template <class A>
        requires Number<A> || (rank<KernelTypeOf<A>> <= rank<T>)
    Side(A&& operand, Site at = Site::current()) : Operand<T>(std::forward<A>(operand), at) {}
};

/// The left side of a shift, which alone gives the type.
template <class T>
struct Shifted : Operand<T> {
    template <class A>
        requires Number<A> || std::is_same_v<KernelTypeOf<A>, T>
    Shifted(A&& operand, Site at = Site::current()) : Operand<T>(std::forward<A>(operand), at) {}
};

/// How far to shift a T: any integer.
template <class T>
struct ShiftCount : Located {
    template <Readable A>
    ShiftCount(A&& count, Site at = Site::current())
        : Located{handle_of(std::forward<A>(count), Scalar::U32), at} {
        constexpr OperandType given = operand_type<A>();
        require<is_integer(given.type.scalar), Misuse::NeedsInteger, A>();
        refuse<fit(given, type_of<T>.with(given.type.scalar)), T, A>();
    }
};

struct Format {
    template <std::convertible_to<std::string_view> Text>
    Format(const Text& format, Site at = Site::current()) : text(format), site(at) {}

    std::string_view text;
    Site site;
};

struct Condition : Located {
    template <Readable A>
    Condition(A&& condition, Site at = Site::current())
        : Located{handle_of(std::forward<A>(condition), Scalar::Bool), at} {
        refuse<fit(operand_type<A>(), Scalar::Bool, Misuse::NeedsBool), A>();
    }
};

struct LaneNumber : Located {
    template <Readable A>
    LaneNumber(A&& lane, Site at = Site::current())
        : Located{handle_of(std::forward<A>(lane), Scalar::U32), at} {
        refuse<fit(operand_type<A>(), Scalar::U32, Misuse::LaneNumber), A>();
    }
};

/// A number here takes the kernel's address type.
struct Index : Located {
    template <Readable A>
    Index(A&& index, Site at = Site::current())
        : Located{handle_of(std::forward<A>(index), Scalar::U32), at} {
        constexpr OperandType given = operand_type<A>();
        require<fit(given, Scalar::U32) == Misuse::None || given.type == Scalar::U64, Misuse::Index, A>();
    }
};

} // namespace cuberef::dsl
