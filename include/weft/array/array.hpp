// An array: the owner of row-major memory.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <type_traits>
#include <utility>

#include <weft/array/expression.hpp>
#include <weft/array/nested_list.hpp>
#include <weft/array/view.hpp>
#include <weft/core/config.hpp>
#include <weft/core/promote.hpp>
#include <weft/memory/buffer.hpp>

namespace weft {

/// Owns row-major elements in `Space`. It is a value, like `std::vector`.
template <detail::element T, int Rank = dyn, detail::memory_space Space = host>
class array : public detail::sealed::operand_base<array<T, Rank, Space>, detail::role::array, T,
                                                  Rank, Space> {
  using storage = detail::storage<T, Rank, Space>;

 public:
  /// No elements; at rank 0, one zero.
  array() {
    if constexpr (Rank == 0) {
      storage_ = detail::allocate<T, Space>("array", shape_t<0>{}, detail::no_gpu);
      detail::memory<Space>::clear(data(), sizeof(T), storage_.elements.gpu);
    }
  }

  /// Braces are values: `array<int, 2> a{{1, 2}, {3, 4}}`.
  array(detail::nested_t<T, detail::brace_depth<Rank>> values) : storage_(from_list(values)) {}

  array(std::initializer_list<std::initializer_list<T>>)  // nested braces need a static rank
    requires(Rank == dyn && !detail::complex_number<T>)
  = delete;

  /// One value at rank 0.
  template <detail::scalar X>
    requires(Rank == 0 && detail::kind_of<X> <= detail::kind_of<T>)
  explicit array(X value)
      : array({detail::from_plain<T>(detail::convert_scalar<T>("array", value))}) {}

  /// Evaluates or copies `e`.
  template <array_like E>
  explicit(!detail::ranks_agree<Rank, static_rank_v<E>> ||
           !detail::among<detail::operand_space_t<E>, Space, detail::anywhere>) array(const E& e) {
    take_value(e);
  }

  array(const array& other) : array::operand_base() { take_value(other); }
  array(array&& other) noexcept : storage_(std::exchange(other.storage_, vacant())) {
    if (detail::current_recording() == nullptr) return;
    // The capture must see both arrays as they were.
    std::swap(storage_, other.storage_);
    swap(*this, other);
  }

  /// Takes the buffer of an array of another static rank, checked.
  template <int Other>
    requires(Other != Rank && detail::ranks_agree<Rank, Other>)
  array(array<T, Other, Space>&& other) {
    const auto& from = detail::access::layout_of(other);
    storage_.elements = {from.data, detail::at_rank<Rank>("array", from.shape), from.strides,
                         from.gpu};
    storage_.owner = other.take_buffer();
  }

  array(detail::internal_t, storage&& owned) : storage_(std::move(owned)) {}

  ~array() {
    if (auto* const active = detail::current_recording())
      active->before_destruction(storage_.owner);
  }

  /// Makes the array equal to `e`. It keeps its buffer if the shape is the same.
  template <array_like E>
  WEFT_INLINE array& operator=(const E& e) {
    take_value(e);
    return *this;
  }

  array& operator=(const array& other) {
    if (this != &other) take_value(other);
    return *this;
  }

  /// Takes the buffer. In a capture, an array from outside keeps its own and copies a temporary.
  array& operator=(array&& other) noexcept {
    auto* const active = detail::current_recording();
    if (active != nullptr && record_move(*active, other)) return *this;
    storage_ = std::exchange(other.storage_, vacant());
    return *this;
  }

  template <int Other>
    requires(Other != Rank)
  array& operator=(array<T, Other, Space>&& other) {
    return *this = array(std::move(other));
  }

  /// Fills the array.
  template <detail::scalar X>
  array& operator=(X value) {
    if (is_hollow()) *this = array();
    detail::write_operand<Space>("assign", storage_.elements, value);
    return *this;
  }

  array& operator=(detail::nested_t<T, detail::brace_depth<Rank>> values) {
    take_value(array(values));
    return *this;
  }

  friend void swap(array& a, array& b) noexcept {
    if (auto* const active = detail::current_recording()) {
      a.watch(*active);
      b.watch(*active);
    }
    std::swap(a.storage_, b.storage_);
  }

  T* data() { return storage_.elements.data; }
  const T* data() const { return storage_.elements.data; }

  /// The distance between neighbours on each axis, in elements.
  const shape_t<Rank>& strides() const& { return storage_.elements.strides; }
  shape_t<Rank> strides() const&& { return storage_.elements.strides; }

  /// A view of a slice; or one element, unchecked, which on the device is a view of rank 0.
  template <detail::index_like... Indices>
  WEFT_INLINE decltype(auto) operator()(Indices... indices) & {
    return view<T, Rank, Space>::index(detail::internal_t{}, checked_layout(), indices...);
  }
  template <detail::index_like... Indices>
  WEFT_INLINE decltype(auto) operator()(Indices... indices) const& {
    return view<const T, Rank, Space>::index(detail::internal_t{}, checked_layout(), indices...);
  }
  /// A slice of a temporary is an expression that owns it.
  template <detail::index_like... Indices>
  auto operator()(Indices... indices) && {
    return detail::index_lazily(std::move(*this), indices...);
  }
  template <detail::index_like... Indices>
  auto operator()(Indices... indices) const&& {
    return array(*this)(indices...);
  }

  /// One element, with the indices checked.
  template <detail::integer... Indices>
  decltype(auto) at(Indices... indices) & {
    return view<T, Rank, Space>(*this).at(indices...);
  }
  template <detail::integer... Indices>
  decltype(auto) at(Indices... indices) const& {
    return view<const T, Rank, Space>(*this).at(indices...);
  }
  template <detail::integer... Indices>
  auto at(Indices... indices) && {
    static_cast<void>(at(indices...));
    return std::move(*this)(indices...);
  }
  template <detail::integer... Indices>
  auto at(Indices... indices) const&& {
    return array(*this).at(indices...);
  }

 private:
  friend struct detail::access;
  friend typename array::operand_base;
  template <detail::element, int, detail::memory_space>
  friend class array;

  static storage vacant() noexcept {
    storage none;
    if constexpr (Rank == dyn) none.elements.shape = none.elements.strides = {0};
    return none;
  }

  /// Rank 0 has no empty shape, so once moved from it lacks its element.
  bool is_hollow() const { return Rank == 0 && data() == nullptr; }

  WEFT_HD const shape_t<Rank>& own_shape() const { return storage_.elements.shape; }

  const detail::layout<T, Rank>& checked_layout() const {
    if (is_hollow()) detail::fail<value_error>("array: a rank-0 array was used after a move");
    return storage_.elements;
  }

  detail::buffer<Space> take_buffer() {
    if (auto* const active = detail::current_recording()) {
      if (active->is_from_outside(data())) active->refuse(detail::recording::moves);
      watch(*active);
    }
    return std::exchange(storage_, vacant()).owner;
  }

  /// Lets a capture undo what is about to happen to this array's buffer.
  [[gnu::cold, gnu::noinline]] void watch(detail::recording& active) {
    active.watch(storage_.owner, storage_.elements, vacant().elements);
  }

  /// Prepares a move assignment in a capture. It is true if nothing is left to do.
  [[gnu::cold, gnu::noinline]] bool record_move(detail::recording& active, array& other) {
    if (this == &other) return true;
    const auto& out = storage_.elements;
    if (active.is_from_outside(data()) && active.is_temporary(other.data()) &&
        out.shape == other.shape()) {
      // `other` keeps its buffer, which views of it may still read.
      try {
        detail::memory<Space>::copy(out.data, other.data(), detail::byte_count(out), out.gpu);
      } catch (const error& failure) {
        active.reject(std::string("has a copy that fails (") + failure.what() + ")");
      }
      return true;
    }
    watch(active);
    other.watch(active);
    active.before_free(storage_.owner);
    return false;
  }

  template <class List>
  static storage from_list(const List& values) {
    shape_t<detail::brace_depth<Rank>> lengths;
    detail::measure_list<0>(values, lengths);
    shape_t<Rank> shape;
    if constexpr (Rank != 0) {
      shape = lengths;
    } else if (lengths[0] != 1) {
      detail::fail<shape_error>("array: ", lengths[0], " values for an array of rank 0");
    }
    auto staged = detail::allocate<T, host>("array", shape, detail::no_gpu);
    T* next = staged.elements.data;
    detail::flatten_list<0>(values, lengths, next);
    if constexpr (std::same_as<Space, host>) {
      return staged;
    } else {
      return detail::copy_to<Space, host>(staged.elements);
    }
  }

  template <class E>
  static WEFT_INLINE void fill_from(const detail::layout<T, Rank>& out, const E& e) {
    // A plain copy needs no kernel, so a .cpp file can copy device arrays.
    if constexpr (detail::is_array<E> && std::same_as<space_t<E>, Space> &&
                  std::same_as<type_promote_t<value_t<E>>, type_promote_t<T>>) {
      const auto& from = detail::access::layout_of(e);
      detail::common_gpu("assign", out.gpu, from.gpu);
      if (out.data != nullptr) {
        detail::memory<Space>::copy(out.data, from.data, detail::byte_count(out), out.gpu);
      }
    } else {
      detail::write_operand<Space>("assign", out, e);
    }
  }

  template <class E>
  WEFT_INLINE void take_value(const E& e) {
    if (e.shape() == this->shape() && !is_hollow()) {
      fill_from(storage_.elements, e);
    } else {
      reallocate_from(e);
    }
  }

  /// The old buffer goes last: `e` may read it, and a failure leaves the array as it was.
  template <class E>
  WEFT_BOOKKEEPING void reallocate_from(const E& e) {
    storage fresh = detail::allocate<T, Space>(
        "assign", detail::at_rank<Rank>("assign", e.shape()),
        detail::common_gpu("assign", storage_.elements.gpu, detail::gpu_of(e)));
    fill_from(fresh.elements, e);
    if (auto* const active = detail::current_recording()) {
      watch(*active);
      active->before_free(storage_.owner);
    }
    storage_ = std::move(fresh);
  }

  storage storage_ = vacant();
};

template <array_like E>
array(const E&) -> array<value_t<E>, static_rank_v<E>, space_t<E>>;

}  // namespace weft
