#pragma once

#include <cuberef/dsl/atomic.hpp>
#include <cuberef/dsl/control.hpp>
#include <cuberef/dsl/functions.hpp>

/// Barrier objects and asynchronous copies. docs/asynchrony.md defines them.
namespace cuberef {
namespace dsl {

Handle declare_barriers(bool shared, u64 length, std::string_view name, Site site);

/// A barrier's array and its index there.
struct BarrierPlace {
    Handle array, index;
};

/// One of the `Async` ops: its barrier if it has one, then the arrays, starts and numbers that it takes.
/// The first place of a TMA copy is its map. An array among the numbers stands for its length.
Handle record_async(ir::Opcode code, const BarrierPlace* barrier, std::initializer_list<Place> places,
                    std::span<const Handle> numbers, Site site);

void copy_elements(const Place& source, const Place& destination, const Handle& count, Site site);

/// An element such as `a[i]`, or the first of an array or slice.
template <class A>
Place start_of(const A& data) {
    if constexpr (requires { data.place(); })
        return data.place();
    else
        return data[0].place();
}

template <class A>
Handle count_of(const A& source) {
    static_assert(
        !requires { source.place(); }, "give a count after the destination, or a slice as the source");
    if constexpr (requires { source.offset(); })
        return source.len().handle();
    else
        return source.handle();
}

} // namespace dsl

/// One barrier object.
class Barrier {
public:
    /// One for each unit, which expects one arrival.
    static Barrier local(std::string_view name = {}, dsl::Site site = dsl::Site::current()) {
        return Barrier({dsl::declare_barriers(false, 1, name, site), {}});
    }
    /// One for each cube, which still needs `barrier_init`.
    static Barrier shared_uninit(std::string_view name = {}, dsl::Site site = dsl::Site::current()) {
        return Barrier({dsl::declare_barriers(true, 1, name, site), {}});
    }
    /// The same, initialised by the units that are `elected`. The cube then synchronises.
    static Barrier shared(const dsl::Operand<u32>& arrivals, const dsl::Condition& elected,
                          std::string_view name = {});

    explicit Barrier(const dsl::BarrierPlace& place) : place_(place) {}
    Barrier(const Barrier&) = default;
    /// Which barrier a name means cannot depend on the path that a unit takes.
    Barrier& operator=(const Barrier&) = delete;

    const dsl::BarrierPlace& place() const { return place_; }

private:
    dsl::BarrierPlace place_;
};

/// Barriers that a run-time index picks from, made as by the functions of `Barrier` with these names.
class BarrierArray {
public:
    static BarrierArray local(u64 length, std::string_view name = {}, dsl::Site site = dsl::Site::current()) {
        return BarrierArray(dsl::declare_barriers(false, length, name, site));
    }
    static BarrierArray shared_uninit(u64 length, std::string_view name = {},
                                      dsl::Site site = dsl::Site::current()) {
        return BarrierArray(dsl::declare_barriers(true, length, name, site));
    }

    Barrier operator[](const dsl::Operand<u32>& index) const {
        return Barrier({handle_, dsl::read(index.handle, 1, index.site)});
    }

private:
    explicit BarrierArray(const dsl::Handle& handle) : handle_(handle) {}

    dsl::Handle handle_;
};

namespace dsl {

inline Handle at_barrier(ir::Opcode code, const Barrier& barrier, Handles numbers, Site site) {
    return record_async(code, &barrier.place(), {}, numbers, site);
}

} // namespace dsl

inline void barrier_init(const Barrier& barrier, const dsl::Operand<u32>& arrivals) {
    dsl::at_barrier(ir::Opcode::BarrierInit, barrier, {arrivals.handle}, arrivals.site);
}

inline Barrier Barrier::shared(const dsl::Operand<u32>& arrivals, const dsl::Condition& elected,
                               std::string_view name) {
    const Barrier barrier = shared_uninit(name, arrivals.site);
    if_(elected, [&] { barrier_init(barrier, arrivals); });
    sync_cube(arrivals.site);
    return barrier;
}

/// These two give the token for `barrier_wait`.
inline Value<u32> barrier_arrive(const Barrier& barrier, dsl::Site site = dsl::Site::current()) {
    return Value<u32>(dsl::at_barrier(ir::Opcode::BarrierArrive, barrier, {}, site));
}
inline Value<u32> barrier_arrive_tx(const Barrier& barrier, const dsl::Operand<u32>& arrivals,
                                    const dsl::Operand<u32>& bytes) {
    return Value<u32>(
        dsl::at_barrier(ir::Opcode::BarrierArriveTx, barrier, {arrivals.handle, bytes.handle}, bytes.site));
}

inline void barrier_expect_tx(const Barrier& barrier, const dsl::Operand<u32>& bytes) {
    dsl::at_barrier(ir::Opcode::BarrierExpectTx, barrier, {bytes.handle}, bytes.site);
}
inline void barrier_wait(const Barrier& barrier, const dsl::Operand<u32>& token) {
    dsl::at_barrier(ir::Opcode::BarrierWait, barrier, {token.handle}, token.site);
}
inline void barrier_wait_parity(const Barrier& barrier, const dsl::Operand<u32>& parity) {
    dsl::at_barrier(ir::Opcode::BarrierWaitParity, barrier, {parity.handle}, parity.site);
}
inline void barrier_arrive_and_wait(const Barrier& barrier, dsl::Site site = dsl::Site::current()) {
    dsl::at_barrier(ir::Opcode::BarrierArriveAndWait, barrier, {}, site);
}
inline void commit_copy_async(const Barrier& barrier, dsl::Site site = dsl::Site::current()) {
    dsl::at_barrier(ir::Opcode::CommitCopyAsync, barrier, {}, site);
}

// Each side is an array, a slice, or the element at which the data starts. Without a count, the whole
// source is copied.
#define CUBEREF_MEMCPY(name, code)                                                                           \
    template <class Source, class Destination>                                                               \
    void name(const Barrier& barrier, const Source& source, const Destination& destination,                  \
              const dsl::Index& count) {                                                                     \
        dsl::record_async(ir::Opcode::code, &barrier.place(),                                                \
                          {dsl::start_of(source), dsl::start_of(destination)}, {&count.handle, 1},           \
                          count.site);                                                                       \
    }                                                                                                        \
    template <class Source, class Destination>                                                               \
    void name(const Barrier& barrier, const Source& source, const Destination& destination,                  \
              dsl::Site site = dsl::Site::current()) {                                                       \
        dsl::record_async(ir::Opcode::code, &barrier.place(),                                                \
                          {dsl::start_of(source), dsl::start_of(destination)},                               \
                          std::array{dsl::count_of(source)}, site);                                          \
    }
CUBEREF_MEMCPY(memcpy_async, MemcpyAsync)
CUBEREF_MEMCPY(memcpy_async_cooperative, MemcpyAsyncCooperative)
CUBEREF_MEMCPY(memcpy_async_tx, MemcpyAsyncTx)
#undef CUBEREF_MEMCPY

/// The same with no barrier: plain loads and stores, in ascending order.
template <class Source, class Destination>
void copy_bulk(const Source& source, const Destination& destination, const dsl::Index& count) {
    dsl::copy_elements(dsl::start_of(source), dsl::start_of(destination), count.handle, count.site);
}

template <class Source, class Destination>
void copy_bulk(const Source& source, const Destination& destination, dsl::Site site = dsl::Site::current()) {
    dsl::copy_elements(dsl::start_of(source), dsl::start_of(destination), dsl::count_of(source), site);
}

/// Copies `count` elements, of which all past the first `available` are zero and are not read.
template <class Source, class Destination>
void copy_async(const Source& source, const Destination& destination, u32 count,
                const dsl::Index& available) {
    dsl::record_async(ir::Opcode::CopyAsync, nullptr, {dsl::start_of(source), dsl::start_of(destination)},
                      std::array{dsl::handle_of(count, Scalar::U32), available.handle}, available.site);
}

template <class Source, class Destination>
void copy_async(const Source& source, const Destination& destination, u32 count,
                dsl::Site site = dsl::Site::current()) {
    copy_async(source, destination, count, dsl::Index(count, site));
}

inline void tma_commit_group(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::TmaCommitGroup, site);
}
inline void tma_wait_group(u32 pending, dsl::Site site = dsl::Site::current()) {
    dsl::record_async(ir::Opcode::TmaWaitGroup, nullptr, {}, std::array{dsl::Handle{.id = pending}}, site);
}
inline void tma_wait_group_read(u32 pending, dsl::Site site = dsl::Site::current()) {
    dsl::record_async(ir::Opcode::TmaWaitGroupRead, nullptr, {}, std::array{dsl::Handle{.id = pending}},
                      site);
}
inline void sync_async_proxy_shared(dsl::Site site = dsl::Site::current()) {
    dsl::statement(ir::Opcode::SyncAsyncProxyShared, site);
}

/// `sync_cube`, and then the element.
template <class T, class Access>
Value<T> workgroup_uniform_load(const Reference<T, Access>& element, dsl::Site site = dsl::Site::current()) {
    sync_cube(site);
    return Value<T>(dsl::locate(element.place().owner, element.place().index, site).value);
}

template <dsl::KernelValue Target>
auto workgroup_uniform_load_atomic(Target&& element, dsl::Site site = dsl::Site::current()) {
    sync_cube(site);
    return atomic_load(std::forward<Target>(element), site);
}

} // namespace cuberef
