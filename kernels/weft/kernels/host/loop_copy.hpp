// How a loop on the host holds its functor.
#pragma once

#include <cstddef>
#include <type_traits>

namespace weft::detail::cpu {

inline constexpr std::size_t largest_copy = 1024;

/// A copy keeps scalars, addresses and strides in registers: no store can change it.
template <class Functor>
using loop_copy_t = std::conditional_t<std::is_trivially_copy_constructible_v<Functor> &&
                                           sizeof(Functor) <= largest_copy,
                                       Functor, const Functor&>;

}  // namespace weft::detail::cpu
