// A distributed array during one `map` or `iterate`: the copies that it moves between, and its
// exchange.
#pragma once

#include <algorithm>
#include <concepts>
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
  void prepare(const char* operation, std::int64_t steps) {
    if (widths_ != shape_t<Rank>{}) {
      mover_ = &array_.window_halos_.find(grid_access::of(array_.grid()), widths_, wraps_,
                                          working_gpu<Space>(gpu()));
      keeps_halos_ = !changes && array_.has_current_halos();
    }
    make_spares(operation, steps);
  }

  /// One spare is enough. A small block gets two, so that all its steps but the first and the last
  /// go between aligned rows, which makes them about an eighth faster.
  void make_spares(const char* operation, std::int64_t steps) {
    if (!changes || !is_read_around || spare_count_ > 0) return;
    shape_t<Rank> shape = array_.padded_.shape();
    // Short rows would grow by too much.
    if (shape[Rank - 1] > 4 * lanes) shape[Rank - 1] = divide_up(shape[Rank - 1], lanes) * lanes;
    const std::int64_t size = element_count(shape);
    const bool is_small =
        std::same_as<Space, host> && size <= small_bytes / std::int64_t{sizeof(T)};
    const int count = is_small && steps > 2 ? 2 : 1;
    spares_ = detail::make_empty<T, Space>(operation, shape_t<1>{count * size + lanes}, gpu());
    spare_strides_ = row_major_strides(shape);
    spare_size_ = size;
    spare_count_ = count;
  }

  /// Only while the values are in the array itself.
  void drop_spares() {
    array<T, 1, Space> none;
    swap(spares_, none);
    spare_count_ = 0;
  }

  /// Chooses the copy that a step writes. The last one of all goes home if it can.
  void begin_step(bool is_last) {
    const bool goes_home = now_ != home && (is_last || spare_count_ == 1);
    next_ = spare_count_ == 0 || goes_home ? home : now_ == 0 ? 1 : 0;
  }

  void end_step() { now_ = next_; }

  /// What a step reads, and what it writes.
  field now(const mpi::box<Rank>& part) const { return part_in(now_, part); }
  field next(const mpi::box<Rank>& part) const { return part_in(next_, part); }

  /// Gives the spares elements of the array that steps read but do not write.
  void carry_over(const mpi::box<Rank>& part) const {
    for (int spare = 0; spare < spare_count_; ++spare) {
      weft::assign(part_in(spare, part), part_in(home, part));
    }
  }

  /// Leaves `points` in the array itself.
  void bring_home(const mpi::box<Rank>& points) const {
    if (now_ != home) weft::assign(part_in(home, points), now(points));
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
  /// The copy that is the array itself. The spares count from 0.
  static constexpr int home = -1;
  /// The elements of a 256-bit vector.
  static constexpr std::int64_t lanes = 32 / sizeof(T);
  /// Beyond this, two copies leave the second-level cache, and alignment hardly matters.
  static constexpr std::int64_t small_bytes = 1 << 20;

  field part_in(int copy, const mpi::box<Rank>& part) const {
    layout<T, Rank> found = access::place_of(array_.padded_);
    if (copy != home) {
      // The block's own rows are aligned, and not their halos.
      const std::int64_t lead = (lanes - halo_[Rank - 1] % lanes) % lanes;
      found.data = access::place_of(spares_).data + copy * spare_size_ + lead;
      found.strides = spare_strides_;
    }
    found.shape = part.shape;
    for (int axis = 0; axis < Rank && element_count(part.shape) > 0; ++axis) {
      found.data += (part.start[axis] + halo_[axis]) * found.strides[axis];
    }
    return copy == home ? field(internal_t{}, found, array_.padded_)
                        : field(internal_t{}, found, spares_);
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
  /// Each has the shape of the block with its halos.
  array<T, 1, Space> spares_;
  shape_t<Rank> spare_strides_;
  std::int64_t spare_size_ = 0;
  int spare_count_ = 0;
  int now_ = home;
  int next_ = home;
  /// Whether the halos were up to date, and if so the rest of the array's record of them.
  bool keeps_halos_ = false;
  bool (*had_same_edges_)(const array_type&) = nullptr;
  bool doubted_views_ = false;
};

}  // namespace weft::detail::ranks
