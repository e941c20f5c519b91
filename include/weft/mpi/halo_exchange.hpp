// Filling the halos of a rank's block from the ranks that own those elements.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <weft/array/copy.hpp>
#include <weft/array/evaluate.hpp>
#include <weft/mpi/decomposition.hpp>
#include <weft/mpi/halo_buffers.hpp>
#include <weft/mpi/messages.hpp>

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
    auto& [buffers, posted, target] = *work_;
    const auto run = [](T* buffer, const detail::ranks::halo_traffic::message& of) {
      return std::span(buffer + of.offset, static_cast<std::size_t>(of.count));
    };
    for (const auto& [peer, each] : shared.neighbours) {
      posted.trade(operation, shared.ranks->comm(), peer, detail::ranks::halo_tag,
                   run(buffers.outbox(), each.outgoing), run(buffers.inbox(), each.incoming));
    }
    target.emplace(padded);
  }

  /// Waits for the neighbours, and writes the halos. On the device it only queues the writing.
  void finish() { finish(detail::internal_t{}, nullptr); }

  /// The same for a block that has `moved` since the start.
  void finish(detail::internal_t, const field* moved) {
    if (!is_under_way()) detail::fail<value_error>(operation, ": none has been started");
    detail::refuse_if_recording("talks to other ranks", operation);
    detail::ranks::check_running(operation);
    auto& [buffers, posted, target] = *work_;
    const field padded = moved != nullptr ? *moved : *target;
    target.reset();
    if (const auto absent = posted.wait(operation)) detail::ranks::fail_without(operation, *absent);

    const auto& shared = detail::ranks::grid_access::of(grid_);
    const detail::launch_scope<Space> scope(gpu_);
    buffers.collect();
    for (const auto& [part, offset] : shared.incoming.pieces) {
      const std::int64_t among_own = offset - shared.incoming.remote;
      T* const from = among_own < 0 ? buffers.arrived() + offset
                                    : buffers.packed() + shared.outgoing.remote + among_own;
      weft::assign(detail::ranks::part_of(padded, part), in_buffer(from, part));
    }
    buffers.retire();
  }

  /// Whether `start` has been called, and `finish` not yet.
  bool is_under_way() const { return work_ != nullptr && work_->target.has_value(); }

  /// Whether `padded` would send the same bits as the last exchange did. It waits for the device.
  bool would_send_again(detail::internal_t, const field& padded) const {
    const std::int64_t count = detail::ranks::grid_access::of(grid_).outgoing.total;
    if (work_ == nullptr || count == 0) return work_ != nullptr;
    const detail::launch_scope<Space> scope(gpu_);
    auto fresh = detail::make_empty<T, Space>(operation, shape_t<1>{count}, gpu_);
    pack_into(fresh.data(), padded);
    work_->buffers.prepare();
    const auto now = weft::to<host>(std::move(fresh));
    const auto sent =
        weft::to<host>(detail::ranks::packed<1, Space>(work_->buffers.packed(), {count}, gpu_));
    return std::memcmp(now.data(), sent.data(), static_cast<std::size_t>(count) * sizeof(T)) == 0;
  }

 private:
  static constexpr auto operation = detail::ranks::exchanging;

  /// It stays in place when the exchange is moved, and waits for its messages before it is freed.
  struct workspace {
    workspace(const detail::ranks::grid& of, int gpu) : buffers(of, gpu) {}

    detail::ranks::halo_buffers<T, Space> buffers;
    detail::ranks::messages posted;
    std::optional<field> target;
  };

  field in_buffer(T* at, const detail::ranks::region& part) const {
    return detail::ranks::packed<Rank, Space>(at, part.shape, gpu_);
  }

  void pack_into(T* buffer, const field& padded) const {
    for (const auto& [part, offset] : detail::ranks::grid_access::of(grid_).outgoing.pieces) {
      weft::assign(in_buffer(buffer + offset, part), detail::ranks::part_of(padded, part));
    }
  }

  void pack(const field& padded) {
    detail::refuse_if_recording("talks to other ranks", operation);
    if (is_under_way()) detail::fail<value_error>(operation, ": the last one is not finished");
    if (padded.shape() != grid_.padded_shape()) {
      detail::fail<shape_error>(operation, ": shape ", padded.shape(),
                                " is not that of the block with its halos, ", grid_.padded_shape());
    }
    const auto& shared = detail::ranks::grid_access::of(grid_);
    if (work_ == nullptr) {
      gpu_ = detail::working_gpu<Space>(detail::gpu_of(padded));
      work_ = std::make_unique<workspace>(shared, gpu_);
    }
    const detail::launch_scope<Space> scope(gpu_);
    work_->buffers.prepare();
    pack_into(work_->buffers.packed(), padded);
    work_->buffers.publish();
  }

  decomposition<Rank> grid_;
  std::int64_t serial_ = 0;
  std::string arguments_;
  int gpu_ = detail::no_gpu;
  std::unique_ptr<workspace> work_;
};

}  // namespace weft::mpi
