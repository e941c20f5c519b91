// Filling the halos of a rank's block from the ranks that own those elements.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <weft/mpi/decomposition.hpp>
#include <weft/mpi/halo_mover.hpp>

namespace weft::mpi {

/// Exchanges the halos of memory that the user owns, with any strides. It makes its buffers in the
/// first exchange, and keeps them. Halos beyond the end of an axis that is not periodic, and
/// corners that the decomposition leaves out, stay as they are.
template <detail::element T, int Rank, detail::memory_space Space = host>
class halo_exchange {
 public:
  /// This rank's block with its halos.
  using field = view<T, Rank, Space>;

  explicit halo_exchange(const decomposition<Rank>& grid) : grid_(grid) {}

  /// Ranks that give different numbers do not exchange the same array.
  halo_exchange(detail::internal_t, const decomposition<Rank>& grid, std::int64_t serial)
      : grid_(grid), serial_(serial) {}

  /// Collective. Sends what `padded` holds now; its block may then be read and written, but not its
  /// halos. On the device it waits for the current stream if there is another rank to talk to.
  void start(const field& padded) {
    const auto& shared = detail::ranks::grid_access::of(grid_);
    if (shared.checks_exchanges) {
      if (arguments_.empty()) {
        arguments_ = (serial_ == 0 ? "" : "of array " + std::to_string(serial_) + " ") +
                     shared.template on<T>();
      }
      shared.ranks->together(operation, arguments_, [&] { pack(padded); });
    } else {
      detail::ranks::check_running(operation);
      pack(padded);
    }
    work_->mover.post(operation);
    work_->target.emplace(padded);
  }

  /// Waits for the neighbours, and writes the halos. On the device it only queues the writing.
  void finish() { finish(detail::internal_t{}, nullptr); }

  /// The same for a block that has `moved` since the start.
  void finish(detail::internal_t, const field* moved) {
    if (!is_under_way()) detail::fail<value_error>(operation, ": none has been started");
    detail::refuse_if_recording("talks to other ranks", operation);
    detail::ranks::check_running(operation);
    auto& [mover, target] = *work_;
    const field padded = moved != nullptr ? *moved : *target;
    target.reset();
    mover.wait(operation);
    mover.unpack(padded);
  }

  /// Whether `start` has been called, and `finish` not yet.
  bool is_under_way() const { return work_ != nullptr && work_->target.has_value(); }

  /// Whether `padded` would send the same bits as the last exchange did. It waits for the device.
  bool would_send_again(detail::internal_t, const field& padded) const {
    return work_ != nullptr && work_->mover.would_send_again(padded);
  }

 private:
  static constexpr auto operation = detail::ranks::exchanging;

  /// It stays in place when the exchange is moved.
  struct workspace {
    workspace(const decomposition<Rank>& of, int gpu)
        : mover(detail::ranks::grid_access::share(of), gpu, false) {}

    detail::ranks::halo_mover<T, Rank, Space> mover;
    std::optional<field> target;
  };

  void pack(const field& padded) {
    detail::refuse_if_recording("talks to other ranks", operation);
    if (is_under_way()) detail::fail<value_error>(operation, ": the last one is not finished");
    if (padded.shape() != grid_.padded_shape()) {
      detail::fail<shape_error>(operation, ": shape ", padded.shape(),
                                " is not that of the block with its halos, ", grid_.padded_shape());
    }
    if (work_ == nullptr) {
      work_ =
          std::make_unique<workspace>(grid_, detail::working_gpu<Space>(detail::gpu_of(padded)));
    }
    work_->mover.pack(padded);
  }

  decomposition<Rank> grid_;
  std::int64_t serial_ = 0;
  std::string arguments_;
  std::unique_ptr<workspace> work_;
};

}  // namespace weft::mpi
