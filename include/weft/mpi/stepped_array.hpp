// A distributed array during one `map` or `iterate`: its two copies, and its exchange.
#pragma once

#include <algorithm>
#include <cstdint>

#include <weft/mpi/distributed_array.hpp>

namespace weft::detail::ranks {

/// All operands on one array share one of these. Boxes count from the block's first element.
template <class T, int Rank, class Space>
class stepped_array {
 public:
  using array_type = mpi::distributed_array<T, Rank, Space>;
  using field = view<T, Rank, Space>;

  explicit stepped_array(const array_type& of) : array_(of), halo_(of.grid().halo()) {}

  const array_type& of() const { return array_; }
  std::int64_t serial() const { return array_.serial_; }
  int gpu() const { return gpu_of(array_.padded_); }
  const buffer_record* record() const { return access::record_of(array_.padded_); }

  /// The block with its halos.
  mpi::box<Rank> padded() const {
    mpi::box<Rank> all{{}, array_.grid().padded_shape()};
    for (int axis = 0; axis < Rank; ++axis) all.start[axis] = -halo_[axis];
    return all;
  }

  void check_usable(const char* operation) const {
    static_cast<void>(array_.local());  // It throws after a move.
    if (array_.halos_.is_under_way()) {
      fail<value_error>(operation,
                        ": the halos of an operand are on their way; call finish_exchange() first");
    }
  }

  /// Whether results replace its elements.
  bool changes = false;
  /// Whether an element is read for other points than its own.
  bool is_read_around = false;

  void need_halo(int axis, std::int64_t width, bool wraps) {
    widths_[axis] = std::max(widths_[axis], width);
    if (wraps && width > 0) wraps_[axis] = 1;
  }

  /// Makes all that the steps need, and writes nothing.
  void prepare(const char* operation) {
    if (widths_ != shape_t<Rank>{}) {
      mover_ = &array_.window_halos_.find(grid_access::of(array_.grid()), widths_, wraps_,
                                          working_gpu<Space>(gpu()));
      keeps_halos_ = !changes && array_.has_current_halos();
    }
    make_spare(operation);
  }

  void make_spare(const char* operation) {
    if (!needs_spare() || spare_.size() > 0) return;
    spare_ = detail::make_empty<T, Space>(operation, array_.padded_.shape(), gpu());
  }

  /// Only while the values are in the array itself.
  void drop_spare() {
    array<T, Rank, Space> none;
    swap(spare_, none);
  }

  /// What the next step reads, and what it writes.
  field now(const mpi::box<Rank>& part) const { return part_in(is_in_spare_, part); }
  field next(const mpi::box<Rank>& part) const {
    return part_in(is_in_spare_ != needs_spare(), part);
  }

  /// Gives the other copy elements that the steps read but do not write.
  void carry_over(const mpi::box<Rank>& part) const {
    if (needs_spare()) weft::assign(next(part), now(part));
  }

  void end_step() { is_in_spare_ = is_in_spare_ != needs_spare(); }

  /// Leaves `points` in the array itself.
  void bring_home(const mpi::box<Rank>& points) {
    if (is_in_spare_) carry_over(points);
    is_in_spare_ = false;
  }

  /// A rank that has failed still sends and receives, until all hear of the failure.
  void start_exchange(const char* operation, outcome& mine) const {
    if (mover_ == nullptr) return;
    mine.attempt([&] { mover_->pack(exchanged()); });
    mover_->post(operation);
  }

  void wait(const char* operation) const {
    if (mover_ != nullptr) mover_->wait(operation);
  }

  void finish_exchange() const {
    if (mover_ != nullptr) mover_->unpack(exchanged());
  }

  // A window fills only some of the halos, and which depends on the number of ranks. So for
  // `shifted` it never brings them up to date, and those that were so stay so.

  void begin_writing() {
    had_same_edges_ = array_.has_same_edges_;
    doubted_views_ = array_.doubts_views_;
    if (changes || mover_ != nullptr) array_.take_halos(false);
  }

  void end_writing() const {
    if (!keeps_halos_) return;
    array_.take_halos(true);
    array_.has_same_edges_ = had_same_edges_;
    array_.doubts_views_ = doubted_views_;
  }

 private:
  bool needs_spare() const { return changes && is_read_around; }

  field part_in(bool is_spare, mpi::box<Rank> part) const {
    for (int axis = 0; axis < Rank; ++axis) part.start[axis] += halo_[axis];
    return ranks::part_of(is_spare ? spare_ : array_.padded_, part);
  }

  field exchanged() const {
    mpi::box<Rank> part{{}, array_.grid().local_shape()};
    for (int axis = 0; axis < Rank; ++axis) {
      part.start[axis] = -widths_[axis];
      part.shape[axis] += 2 * widths_[axis];
    }
    return now(part);
  }

  const array_type& array_;
  shape_t<Rank> halo_;
  shape_t<Rank> widths_;
  shape_t<Rank> wraps_;
  /// Null if no halo is read.
  halo_mover<T, Rank, Space>* mover_ = nullptr;
  /// It has the shape of the block with its halos.
  mutable array<T, Rank, Space> spare_;
  bool is_in_spare_ = false;
  /// Whether the halos were up to date, and if so the rest of the array's record of them.
  bool keeps_halos_ = false;
  bool (*had_same_edges_)(const array_type&) = nullptr;
  bool doubted_views_ = false;
};

}  // namespace weft::detail::ranks
