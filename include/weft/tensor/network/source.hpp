// Where a network finds the elements of one tensor, at each launch.
#pragma once

#include <concepts>
#include <functional>
#include <type_traits>
#include <utility>

#include <weft/array/array.hpp>
#include <weft/linalg/operands.hpp>

namespace weft::detail::net {

template <class T, class Space>
class tensor_source {
 public:
  /// The elements for one launch.
  struct elements {
    const T* data = nullptr;
    kept_buffers<1> converted;
  };

  /// Whether the elements of an array or a view are read where they lie, or else as a row-major
  /// copy.
  template <class X>
  static constexpr bool reads_in_place = std::same_as<value_t<X>, T>;

  tensor_source() = default;

  /// Borrows a view or a named array, and takes a temporary array.
  template <array_like X>
  tensor_source(const char* operation, X&& x) {
    using whole = view<const value_t<X>, static_rank_v<X>, Space>;
    if constexpr (reads_in_place<X>) {
      fetch_ = [of = whole(x)] { return elements{of.data(), {}}; };
    } else {
      fetch_ = [operation, of = whole(x)] {
        auto copy = detail::working_copy<T, Space>(operation, of, gpu_of(of));
        return elements{access::place_of(copy).data, access::keep(std::move(copy))};
      };
    }
    loan_ = access::loan_of(x);
    if constexpr (!viewable<X>) owned_ = access::keep(std::forward<X>(x));
  }

  elements fetch() const {
    loan_.check("network");
    return fetch_();
  }

 private:
  std::function<elements()> fetch_;
  loan loan_;
  kept_buffers<1> owned_;
};

}  // namespace weft::detail::net
