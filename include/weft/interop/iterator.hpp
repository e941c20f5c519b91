// `elements`: any expression as a range, for the algorithms of the standard, Thrust and CUB.
#pragma once

#include <concepts>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include <weft/array/view.hpp>
#include <weft/interop/detail/element_iterator.hpp>
#include <weft/interop/detail/element_source.hpp>

namespace weft {
namespace detail::sealed {

/// A member class, for the same reason as the iterator.
template <class Space, class Source, class Kept>
struct range_over {
  class range {
   public:
    using iterator = typename iteration_over<Space, Source>::iterator;

    range(internal_t, const Source& source, std::int64_t size, Kept kept)
        : source_(source), size_(size), kept_(std::move(kept)) {}

    iterator begin() const { return {internal_t{}, source_}; }
    iterator end() const { return begin() + size_; }
    std::int64_t size() const { return size_; }

   private:
    Source source_;
    std::int64_t size_;
    Kept kept_;
  };
};

}  // namespace detail::sealed

/// The elements of `e` in row-major order, as a random-access range that must outlive its
/// iterators. Those of a named array or a view are references, and the others are computed at each
/// read. `Space` places an expression that has no memory, such as `arange`.
template <class Space = detail::anywhere, array_like E>
  requires detail::among<Space, host, device, detail::anywhere>
[[nodiscard]] auto elements(E&& e) {
  using space = detail::settled_space_t<detail::common_space_t<Space, detail::operand_space_t<E>>>;
  const std::int64_t size = e.size();
  const auto range_of = [&]<class Source>(const Source& source, auto... temporaries) {
    auto kept = std::tuple(detail::access::keep(std::forward<E>(e)), temporaries...);
    using parts = detail::sealed::range_over<space, Source, decltype(kept)>;
    return typename parts::range(detail::internal_t{}, source, size, std::move(kept));
  };
  if constexpr (detail::viewable<E>) {
    return range_of(detail::stored_source_of<space>(e.data(), detail::access::lazy_form_of(e)));
  } else if constexpr (detail::has_stages<E>) {
    const auto form = detail::access::form_of(e);
    return range_of(detail::computed_source_of<space>(form), form.temporaries);
  } else {
    return range_of(detail::computed_source_of<space>(detail::access::form_of(e)));
  }
}

}  // namespace weft
