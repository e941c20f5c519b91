// weft's own communicators, and how a rank leaves one without leaving the others waiting.
//
// Wherever a rank waits for a message, it has also sent one to the same peer. A rank that has left
// answers each with an empty one, until all have left. So ranks that stay pay nothing for this.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include <weft/mpi/calls.hpp>

namespace weft::detail::ranks {

/// Those of this process.
class channels {
 public:
  /// It is never destroyed, because a static object may call `MPI_Finalize` when it ends.
  static channels& all() {
    static auto* const one = new channels;
    return *one;
  }

  /// Collective. A copy of `users`, on which no message can meet one of theirs.
  MPI_Comm open(const char* operation, MPI_Comm users) {
    answer();  // MPI has only so many, and this frees those that all have left.
    MPI_Comm comm = MPI_COMM_NULL;
    check(MPI_Comm_dup(users, &comm), operation);
    check(MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN), operation);
    const std::lock_guard lock(mutex_);
    open_.push_back({comm});
    return comm;
  }

  /// It does not wait. The communicator is freed once every rank has left it.
  void leave(MPI_Comm comm) {
    if (has_ended()) return;
    const std::lock_guard lock(mutex_);
    for (channel& each : open_) {
      if (each.comm == comm) leave(each);
    }
  }

  /// For `MPI_Finalize`, which may wait for the other ranks.
  void leave_all() {
    {
      const std::lock_guard lock(mutex_);
      for (channel& each : open_) leave(each);
    }
    // The others may work for hours yet, and need the cores.
    constexpr std::chrono::microseconds pause(100);
    for (answer(); left_ > 0; answer()) std::this_thread::sleep_for(pause);
    is_finalising = true;
  }

  /// `MPI_Waitall`, which meanwhile answers on the communicators that this rank has left.
  [[nodiscard]] int wait(std::span<MPI_Request> requests, MPI_Status* statuses) {
    const auto count = static_cast<int>(requests.size());
    for (int is_done = 0; left_ > 0;) {
      answer();
      const int status = MPI_Testall(count, requests.data(), &is_done, statuses);
      if (is_done != 0 || status != MPI_SUCCESS) return status;
    }
    return MPI_Waitall(count, requests.data(), statuses);
  }

 private:
  struct channel {
    MPI_Comm comm;
    /// Null until this rank leaves.
    MPI_Request all_have_left = MPI_REQUEST_NULL;
  };

  void leave(channel& from) {
    if (from.all_have_left != MPI_REQUEST_NULL) return;
    if (MPI_Ibarrier(from.comm, &from.all_have_left) == MPI_SUCCESS) ++left_;
  }

  void answer() {
    const std::lock_guard lock(mutex_);
    for (auto each = open_.begin(); each != open_.end();) {
      int is_over = 0;
      if (each->all_have_left != MPI_REQUEST_NULL) {
        answer_on(each->comm);
        if (MPI_Test(&each->all_have_left, &is_over, MPI_STATUS_IGNORE) != MPI_SUCCESS) is_over = 1;
      }
      if (is_over == 0) {
        ++each;
      } else {
        MPI_Comm_free(&each->comm);
        each = open_.erase(each);
        --left_;
      }
    }
  }

  static void answer_on(MPI_Comm comm) {
    int has_come = 0;
    MPI_Status next;
    while (MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &has_come, &next) == MPI_SUCCESS &&
           has_come != 0) {
      std::vector<std::byte> dropped(static_cast<std::size_t>(bytes_of(next)));
      MPI_Sendrecv(nullptr, 0, MPI_BYTE, next.MPI_SOURCE, next.MPI_TAG, dropped.data(),
                   bytes_of(next), MPI_BYTE, next.MPI_SOURCE, next.MPI_TAG, comm,
                   MPI_STATUS_IGNORE);
    }
  }

  std::mutex mutex_;
  std::vector<channel> open_;
  /// How many of them this rank has left.
  std::atomic<int> left_ = 0;
};

}  // namespace weft::detail::ranks
