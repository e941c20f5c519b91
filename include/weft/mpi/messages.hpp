// Messages between pairs of ranks that are under way.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <weft/mpi/channels.hpp>

namespace weft::detail::ranks {

/// Each kind of message has one tag. MPI keeps the order between two ranks, which does the rest.
enum tag : int { halo_tag, slab_tag, packet_tag };

[[noreturn]] inline void fail_without(const char* operation, int rank) {
  fail<mpi_error>(operation, ": rank ", rank,
                  " has called MPI_Finalize or freed the communicator, without making this call");
}

/// Its destructor waits, so it must be declared after the memory that the messages use.
class messages {
 public:
  messages() = default;
  messages(const messages&) = delete;
  messages& operator=(const messages&) = delete;
  ~messages() {
    if (!requests_.empty() && !has_ended()) {
      static_cast<void>(channels::all().wait(requests_, MPI_STATUSES_IGNORE));
    }
  }

  /// Begins to send `out` to `peer`, and to receive `in` from it. As many messages go each way,
  /// even if they are empty, so that a peer that has left has one to answer.
  template <class T>
  void trade(const char* operation, MPI_Comm comm, int peer, tag kind, std::span<T> out,
             std::span<T> in) {
    // MPI counts in int.
    constexpr std::size_t most = (std::size_t{1} << 30) / sizeof(T);
    const auto post = [&](auto call, std::span<T>& rest) {
      const std::span<T> now = rest.first(std::min(most, rest.size()));
      rest = rest.subspan(now.size());
      check(call(now.data(), static_cast<int>(now.size_bytes()), MPI_BYTE, peer, kind, comm,
                 &requests_.emplace_back(MPI_REQUEST_NULL)),
            operation);
    };
    while (!out.empty() || !in.empty()) {
      if (!in.empty()) awaited_.push_back(requests_.size());
      post(MPI_Irecv, in);
      post(MPI_Isend, out);
    }
  }

  /// Gives a peer that has left, if there is one. Nothing has come from it.
  [[nodiscard]] std::optional<int> wait(const char* operation) {
    statuses_.resize(requests_.size());
    const int status = channels::all().wait(requests_, statuses_.data());
    std::optional<int> absent;
    for (const std::size_t i : awaited_) {
      if (status == MPI_SUCCESS && bytes_of(statuses_[i]) == 0) absent = statuses_[i].MPI_SOURCE;
    }
    requests_.clear();
    awaited_.clear();
    check(status, operation);
    return absent;
  }

 private:
  std::vector<MPI_Request> requests_;
  std::vector<MPI_Status> statuses_;
  /// The requests that are to receive something.
  std::vector<std::size_t> awaited_;
};

}  // namespace weft::detail::ranks
