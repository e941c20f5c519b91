// A value under a name, as the arrays that stand for it in an archive. This needs no libzip.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <weft/io/npy_save.hpp>

namespace weft::detail::npy {

/// A block tensor `psi` is the arrays `psi/...`, of which this one marks it.
inline constexpr auto block_signature = "weft_block_tensor";

struct named_image {
  std::string name;
  image bytes;
};

/// `storing<X>::arrays(name, x)` gives the arrays for `x`, which may borrow its elements.
template <class X>
struct storing {};

template <array_like E>
struct storing<E> {
  static std::vector<named_image> arrays(const std::string& name, const E& e) {
    return {{name, npy::image_of(e)}};
  }
};

template <element T>
struct storing<T> {
  static std::vector<named_image> arrays(const std::string& name, T value) {
    return {{name, npy::borrowed_image(&value, {}).own()}};
  }
};

template <class X>
concept storable = requires(const X& x) { storing<X>::arrays("", x); };

/// One `{name, value}` of a list in braces, whose values outlive it.
struct named_value {
  template <class X>
  named_value(std::string given, const X& x) : name(std::move(given)) {
    static_assert(storable<X>,
                  "weft: a file holds arrays, views, expressions, numbers and block tensors");
    if constexpr (storable<X>) arrays = storing<X>::arrays(name, x);
  }

  std::string name;
  std::vector<named_image> arrays;
};

}  // namespace weft::detail::npy
