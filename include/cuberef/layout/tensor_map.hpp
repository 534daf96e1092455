#pragma once

#include <cuberef/dsl/asynchrony.hpp>
#include <cuberef/layout/host_tensor_map.hpp>
#include <cuberef/layout/view.hpp>

/// Copies through tensor maps. docs/asynchrony.md defines them. Coordinates have the outermost axis first.
namespace cuberef {

/// A tensor parameter that takes a `HostTensorMap`. Write it as `TensorMap<T>` or `TensorMapMut<T>`.
template <class Base, class Address>
class BasicTensorMap : public BasicTensor<Base, Address> {
public:
    using BasicTensor<Base, Address>::BasicTensor;
};

template <class T, class Address = u32>
using TensorMap = BasicTensorMap<Array<T>, Address>;
template <class T, class Address = u32>
using TensorMapMut = BasicTensorMap<ArrayMut<T>, Address>;

namespace dsl {

template <class Base, class Address>
struct ParameterTraits<BasicTensorMap<Base, Address>> {
    static constexpr bool valid = true;
    static Parameter describe() {
        Parameter parameter = ParameterTraits<BasicTensor<Base, Address>>::describe();
        parameter.is_tensor_map = true;
        return parameter;
    }
};

/// A map, and where a copy starts in it.
struct MapPosition {
    Handle map;
    std::vector<Handle> numbers;
};

/// The bottom of a view over a tensor map.
template <class T, class Position>
struct MapSource {
    using Item = T;
    using Coordinates = Position;

    MapPosition in_map(const Position& position) const {
        MapPosition start{map, {}};
        if constexpr (requires { position.size(); }) {
            for (const auto& coordinate : position)
                start.numbers.push_back(cast<i32>(coordinate).handle());
        } else {
            start.numbers.push_back(cast<i32>(position).handle());
        }
        return start;
    }

    Handle map;
};

using MapCoordinates = std::initializer_list<Operand<i32>>;
using MapOffsets = std::initializer_list<Operand<u16>>;

template <class T>
MapPosition with_numbers(MapPosition start, std::initializer_list<Operand<T>> numbers) {
    for (const Operand<T>& number : numbers)
        start.numbers.push_back(number.handle);
    return start;
}

template <class Base, class Address>
MapPosition position_in(const BasicTensorMap<Base, Address>& map, MapCoordinates coordinates) {
    return with_numbers({map.handle(), {}}, coordinates);
}

template <class Source, class L>
MapPosition position_in(const View<Source, L>& view, const typename L::Coordinates& position) {
    return view.in_map(position);
}

/// What names a place in a map, or in a view over one.
template <class Map>
struct PositionFor {
    using Type = MapCoordinates;
};
template <class Source, class L>
struct PositionFor<View<Source, L>> {
    using Type = L::Coordinates;
};

inline void record_tma(ir::Opcode code, const BarrierPlace* barrier, const MapPosition& start,
                       const Place& tile, Site site) {
    record_async(code, barrier, {Place{start.map, {}, {}}, tile}, start.numbers, site);
}

} // namespace dsl

/// A tensor map seen through a layout, whose source coordinates are the map's. Only TMA copies take it.
template <class Base, class Address, class L>
auto make_view(const BasicTensorMap<Base, Address>& map, const L& layout) {
    if constexpr (check_layout<L>()) {
        using Source = dsl::MapSource<dsl::ItemOf<Base>, typename L::SourceCoordinates>;
        return View<Source, L>(Source{map.handle()}, layout);
    }
}

/// `map` is a tensor map or a view over one. `tile` is a shared array, or a slice or element of one.
template <class Map, class Tile>
void tma_load(const Barrier& barrier, const Map& map, const Tile& tile,
              const typename dsl::PositionFor<Map>::Type& position, dsl::Site site = dsl::Site::current()) {
    const dsl::MapPosition start = dsl::position_in(map, position);
    dsl::record_tma(ir::Opcode::TmaLoad, &barrier.place(), start, dsl::start_of(tile), site);
}

template <class Map, class Tile>
void tma_load_im2col(const Barrier& barrier, const Map& map, const Tile& tile,
                     const typename dsl::PositionFor<Map>::Type& position, dsl::MapOffsets offsets,
                     dsl::Site site = dsl::Site::current()) {
    const dsl::MapPosition start = dsl::with_numbers(dsl::position_in(map, position), offsets);
    dsl::record_tma(ir::Opcode::TmaLoadIm2col, &barrier.place(), start, dsl::start_of(tile), site);
}

template <class Map, class Tile>
void tma_store(const Tile& tile, const Map& map, const typename dsl::PositionFor<Map>::Type& position,
               dsl::Site site = dsl::Site::current()) {
    const dsl::MapPosition start = dsl::position_in(map, position);
    dsl::record_tma(ir::Opcode::TmaStore, nullptr, start, dsl::start_of(tile), site);
}

} // namespace cuberef
