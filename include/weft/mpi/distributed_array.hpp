// An array of which each rank holds one block and its halos.
#pragma once

#include <concepts>
#include <cstdint>
#include <utility>

#include <weft/array/create.hpp>
#include <weft/mpi/halo_exchange.hpp>

namespace weft::mpi {

/// A value, like `array`. Copying, moving and assigning involve no other rank. Its halos are a copy
/// of other ranks' elements, so a const array can exchange them.
template <detail::element T, int Rank, detail::memory_space Space = host>
class distributed_array {
 public:
  using value_type = T;
  using space_type = Space;

  /// Collective. Zeros, in the halos too.
  explicit distributed_array(const decomposition<Rank>& grid)
      : distributed_array(detail::internal_t{}, grid, [](const auto& /*local*/) {}) {}

  /// Collective. The local block is `x`, broadcast; the halos are zeros.
  template <detail::operand X>
  distributed_array(const decomposition<Rank>& grid, const X& x)
      : distributed_array(detail::internal_t{}, grid,
                          [&](const auto& local) { weft::assign(local, x); }) {}

  template <class Fill>
  distributed_array(detail::internal_t, const decomposition<Rank>& grid, const Fill& fill)
      : grid_(grid), halos_(grid) {
    const auto& shared = detail::ranks::grid_access::of(grid);
    shared.ranks->together(operation, shared.template on<T>(), [&] {
      padded_ = detail::make_zeros<T, Space>(operation, grid.padded_shape(), detail::no_gpu);
      fill(local());
    });
    serial_ = shared.ranks->next_serial();
    halos_ = new_exchange();
  }

  distributed_array(const distributed_array& other)
      : grid_(other.grid_),
        serial_(other.serial_),
        padded_(other.padded_),
        halos_(new_exchange()) {}
  distributed_array(distributed_array&&) noexcept = default;
  ~distributed_array() = default;

  /// Takes the decomposition too. It keeps its buffers if that is the same.
  distributed_array& operator=(const distributed_array& other) {
    if (this == &other) return *this;
    if (grid_ == other.grid_ && padded_.shape() == other.padded_.shape()) {
      padded_ = other.padded_;
    } else {
      *this = distributed_array(other);
    }
    return *this;
  }
  distributed_array& operator=(distributed_array&&) noexcept = default;

  /// Writes a scalar or an expression into the local block, broadcasting it.
  template <detail::operand X>
  distributed_array& operator=(const X& x) {
    weft::assign(local(), x);
    return *this;
  }

  /// Its decomposition.
  const decomposition<Rank>& grid() const& { return grid_; }
  decomposition<Rank> grid() const&& { return grid_; }

  /// The global shape.
  shape_t<Rank> shape() const { return grid_.shape(); }

  // Each of these is an ordinary view. A box counts from the first element of the local block, and
  // may reach into the halos.

  /// This rank's block.
  view<T, Rank, Space> local() & { return window({}, whole()); }
  view<const T, Rank, Space> local() const& { return window({}, whole()); }
  void local() const&& = delete;  // a view of a temporary would dangle

  /// A box of it.
  view<T, Rank, Space> local(const box<Rank>& part) & { return window({}, part); }
  view<const T, Rank, Space> local(const box<Rank>& part) const& { return window({}, part); }
  void local(const box<Rank>&) const&& = delete;

  /// The block with its halos.
  view<T, Rank, Space> padded() & { return padded_; }
  view<const T, Rank, Space> padded() const& { return std::as_const(padded_); }
  void padded() const&& = delete;

  /// The neighbours of the block, or of a box: element `i` is the array's element `i + by`.
  view<const T, Rank, Space> shifted(const shape_t<Rank>& by) const& { return window(by, whole()); }
  view<const T, Rank, Space> shifted(const shape_t<Rank>& by, const box<Rank>& part) const& {
    return window(by, part);
  }
  void shifted(const shape_t<Rank>&) const&& = delete;
  void shifted(const shape_t<Rank>&, const box<Rank>&) const&& = delete;

  /// Collective. See `halo_exchange::start`.
  void start_exchange() const { halos_.start(padded_); }
  /// See `halo_exchange::finish`.
  void finish_exchange() const { halos_.finish(); }

  /// Collective. Fills the halos.
  void exchange() const {
    start_exchange();
    finish_exchange();
  }

  /// Collective. Fills the halos, and calls `compute(box)` for boxes that cover the local block:
  /// for the interior while the halos travel, and for the rim once they are there.
  template <std::invocable<const box<Rank>&> Compute>
  void exchange(Compute&& compute) const {
    start_exchange();
    try {
      compute(grid_.interior());
    } catch (...) {
      finish_exchange();
      throw;
    }
    finish_exchange();
    for (const box<Rank>& part : grid_.rim()) compute(part);
  }

 private:
  static constexpr auto operation = "distributed_array";

  halo_exchange<T, Rank, Space> new_exchange() const {
    return {detail::internal_t{}, grid_, serial_};
  }

  box<Rank> whole() const { return {{}, grid_.local_shape()}; }

  view<T, Rank, Space> window(const shape_t<Rank>& by, const box<Rank>& part) const {
    const shape_t<Rank> halo = grid_.halo();
    box<Rank> found = part;
    for (int axis = 0; axis < Rank; ++axis) {
      __extension__ using wide = __int128;
      const wide start = wide{part.start[axis]} + by[axis] + halo[axis];
      if (start < 0 || part.shape[axis] < 0 || start + part.shape[axis] > padded_.shape()[axis]) {
        fail_outside(by, part);
      }
      found.start[axis] = static_cast<std::int64_t>(start);
    }
    return detail::ranks::part_of(padded_, found);
  }

  [[noreturn]] void fail_outside(const shape_t<Rank>& by, const box<Rank>& part) const {
    if (padded_.shape() != grid_.padded_shape()) {
      detail::fail<value_error>(operation, ": it was used after a move");
    }
    detail::fail<index_error>(operation, ": the box of shape ", part.shape, " at ", part.start,
                              ", shifted by ", by, ", leaves the block of shape ",
                              grid_.local_shape(), " and its halo of ", grid_.halo());
  }

  decomposition<Rank> grid_;
  std::int64_t serial_ = 0;
  mutable array<T, Rank, Space> padded_;
  mutable halo_exchange<T, Rank, Space> halos_;
};

}  // namespace weft::mpi

namespace weft::detail::ranks {

/// `u.local()` for a collective call, so that all ranks hear of an array that was moved from.
template <class T, int Rank, class Space>
auto block_for(const char* operation, const mpi::distributed_array<T, Rank, Space>& u) {
  return grid_access::of(u.grid()).ranks->before_call(operation, [&] { return u.local(); });
}

}  // namespace weft::detail::ranks
