// Messages between pairs of ranks that are under way.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <weft/mpi/calls.hpp>
#include <weft/mpi/halo_plan.hpp>

namespace weft::detail::ranks {

/// Each kind of message has one tag. MPI keeps the order between two ranks, which does the rest.
enum tag : int { halo_tag, slab_tag };

/// Its destructor waits, so it must be declared after the memory that the messages use.
class messages {
 public:
  messages() = default;
  messages(const messages&) = delete;
  messages& operator=(const messages&) = delete;
  ~messages() {
    if (!requests_.empty() && !has_ended()) static_cast<void>(wait());
  }

  /// Posts the messages of `traffic` with `MPI_Isend` or `MPI_Irecv`.
  template <class Post, class T>
  void post(const char* operation, Post call, T* buffer, const halo_traffic& traffic,
            MPI_Comm comm) {
    // MPI counts in int.
    constexpr int64_t most = (int64_t{1} << 30) / int64_t{sizeof(T)};
    for (const auto& [peer, offset, count] : traffic.messages) {
      for (int64_t done = 0; done < count; done += most) {
        const auto bytes = static_cast<int>(std::min(most, count - done) * int64_t{sizeof(T)});
        check(call(buffer + offset + done, bytes, MPI_BYTE, peer, halo_tag, comm,
                   &requests_.emplace_back(MPI_REQUEST_NULL)),
              operation);
      }
    }
  }

  /// Gives MPI's status.
  [[nodiscard]] int wait() {
    const int status =
        MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
    requests_.clear();
    return status;
  }

 private:
  std::vector<MPI_Request> requests_;
};

}  // namespace weft::detail::ranks
