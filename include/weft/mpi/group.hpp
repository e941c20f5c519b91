// The ranks of a communicator, and the one collective call through which they agree and reduce.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>

#include <weft/mpi/messages.hpp>
#include <weft/mpi/outcome.hpp>
#include <weft/runtime/recording.hpp>

namespace weft::detail::ranks {

/// What a run of neighbouring ranks brings to a call. Every call sends one such packet, so ranks
/// that make different calls still meet, and find that out.
struct packet {
  static constexpr int nobody = -1;
  /// With the other members, 256 bytes: the most that shared-memory transports send at once.
  static constexpr std::size_t room = 224;

  std::uint64_t call = 0;
  int first = 0;
  /// The first rank whose call is not that of `first`.
  int dissenter = nobody;
  int failed = nobody;
  /// A rank that has left.
  int absent = nobody;
  alignas(std::max_align_t) std::byte value[room] = {};
};

/// Joins lower ranks to higher ones, and their values by `Merge`.
template <class Value, class Merge>
packet join_packets(packet a, const packet& b) {
  if (a.dissenter == packet::nobody) a.dissenter = a.call == b.call ? b.dissenter : b.first;
  if (a.failed == packet::nobody) a.failed = b.failed;
  if (a.absent == packet::nobody) a.absent = b.absent;
  if (a.dissenter == packet::nobody) {
    Value left{};
    Value right{};
    std::memcpy(static_cast<void*>(&left), a.value, sizeof left);
    std::memcpy(static_cast<void*>(&right), b.value, sizeof right);
    const Value both = Merge{}(left, right);
    std::memcpy(a.value, &both, sizeof both);
  }
  return a;
}

/// The ranks of a user's communicator, which talk on a copy of it.
class group {
 public:
  /// The one group of `users`. The first call for a communicator is collective.
  static std::shared_ptr<group> of(const char* operation, MPI_Comm users) {
    check_running(operation);
    if (users == MPI_COMM_NULL) fail<value_error>(operation, ": the communicator is null");
    int has_two_sides = 0;
    check(MPI_Comm_test_inter(users, &has_two_sides), operation);
    if (has_two_sides != 0) fail<value_error>(operation, ": this is an intercommunicator");

    const int key = key_of_groups(operation);
    std::shared_ptr<group>* kept = nullptr;
    int is_found = 0;
    check(MPI_Comm_get_attr(users, key, static_cast<void*>(&kept), &is_found), operation);
    if (is_found != 0) return *kept;
    auto made = std::make_unique<std::shared_ptr<group>>(std::make_shared<group>(operation, users));
    check(MPI_Comm_set_attr(users, key, made.get()), operation);
    return *made.release();
  }

  group(const char* operation, MPI_Comm users) : comm_(channels::all().open(operation, users)) {
    check(MPI_Comm_rank(comm(), &rank_), operation);
    check(MPI_Comm_size(comm(), &size_), operation);
  }
  group(const group&) = delete;
  group& operator=(const group&) = delete;
  ~group() { channels::all().leave(comm_); }

  MPI_Comm comm() const { return comm_; }
  int rank() const { return rank_; }
  int size() const { return size_; }

  /// A number for a new array, the same on every rank.
  std::int64_t next_serial() { return ++serial_; }

  /// Merges the ranks' values in their order. It throws on every rank if one has failed or left, or
  /// if they differ in `operation` or in `arguments`, which describes what must be the same.
  template <class Merge, class Value>
    requires(std::is_trivially_copyable_v<Value> && sizeof(Value) <= packet::room)
  Value combine(const char* operation, const std::string& arguments, const outcome& mine,
                Value value) const {
    packet all;
    std::memcpy(all.value, &value, sizeof value);
    meet(operation, arguments, mine, join_packets<Value, Merge>, all);
    std::memcpy(static_cast<void*>(&value), all.value, sizeof value);
    return value;
  }

  /// As `combine`, without a value.
  void agree(const char* operation, const std::string& arguments, const outcome& mine) const {
    combine<std::plus<>>(operation, arguments, mine, 0);
  }

  /// Runs `work` on each rank, and agrees.
  template <class Work>
  void together(const char* operation, const std::string& arguments, const Work& work) const {
    outcome mine;
    mine.attempt(work);
    agree(operation, arguments, mine);
  }

  /// Gives `work()`, which comes just before a call. It sends nothing unless it fails, and then the
  /// other ranks hear of that in their call.
  template <class Work>
  auto before_call(const char* operation, const Work& work) const {
    try {
      return work();
    } catch (const error&) {
      together(operation, "", [] { throw; });
      throw;
    }
  }

  /// The `text` of rank `from`.
  std::string share(const char* operation, std::string text, int from) const {
    auto length = static_cast<int>(text.size());
    check(MPI_Bcast(&length, 1, MPI_INT, from, comm()), operation);
    text.resize(static_cast<std::size_t>(length));
    check(MPI_Bcast(text.data(), length, MPI_CHAR, from, comm()), operation);
    return text;
  }

 private:
  using joiner = packet(packet, const packet&);

  static int key_of_groups(const char* operation) {
    static const int key = new_key(operation);
    return key;
  }

  static int new_key(const char* operation) {
    const auto drop = [](MPI_Comm, int, void* kept, void*) -> int {
      delete static_cast<std::shared_ptr<group>*>(kept);
      return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, drop, &key, nullptr), operation);
    release_at_finalize(operation);
    return key;
  }

  /// MPI_Finalize first drops MPI_COMM_SELF's attributes, while handles can still be freed.
  static void release_at_finalize(const char* operation) {
    const auto release = [](MPI_Comm, int, void*, void*) -> int {
      int key = key_of_groups("MPI_Finalize");
      void* kept = nullptr;
      int is_found = 0;
      MPI_Comm_get_attr(MPI_COMM_WORLD, key, static_cast<void*>(&kept), &is_found);
      if (is_found != 0) MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
      channels::all().leave_all();
      return MPI_Comm_free_keyval(&key);
    };
    int hook = MPI_KEYVAL_INVALID;
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, release, &hook, nullptr), operation);
    check(MPI_Comm_set_attr(MPI_COMM_SELF, hook, nullptr), operation);
    check(MPI_Comm_free_keyval(&hook), operation);
  }

  /// Gives the packet of `peer`, in return for `mine`.
  packet trade(const char* operation, int peer, packet mine) const {
    packet theirs;
    posted_.trade<packet>(operation, comm(), peer, packet_tag, {&mine, 1}, {&theirs, 1});
    theirs.absent = posted_.wait(operation).value_or(theirs.absent);
    return theirs;
  }

  /// Joins the packets of all ranks by recursive doubling: runs of 1, 2, 4 and so on trade with
  /// their neighbours. A rank that has left could not answer `MPI_Allreduce`.
  void join_all(const char* operation, joiner* join, packet& all) const {
    const auto join_with = [&](int peer) {
      const packet theirs = trade(operation, peer, all);
      all = peer < rank_ ? join(theirs, all) : join(all, theirs);
    };
    // The first ranks form pairs, for which the even one speaks, to leave a power of two.
    const auto speakers = static_cast<int>(std::bit_floor(static_cast<unsigned>(size_)));
    const int pairs = size_ - speakers;
    const bool is_paired = rank_ < 2 * pairs;
    if (is_paired) join_with(rank_ ^ 1);
    if (is_paired && rank_ % 2 != 0) {
      all = trade(operation, rank_ - 1, all);
      return;
    }
    const int place = is_paired ? rank_ / 2 : rank_ - pairs;
    for (int run = 1; run < speakers; run *= 2) {
      const int other = place ^ run;
      join_with(other < pairs ? 2 * other : other + pairs);
    }
    if (is_paired) static_cast<void>(trade(operation, rank_ + 1, all));
  }

  void meet(const char* operation, const std::string& arguments, outcome mine, joiner* join,
            packet& all) const {
    check_running(operation);
    mine.attempt([&] { refuse_if_recording("talks to other ranks", operation); });
    const std::string call = std::string(operation) + " " + arguments;
    all.call = std::hash<std::string>{}(call);
    all.first = rank_;
    if (mine.failed) all.failed = rank_;
    join_all(operation, join, all);

    if (all.absent != packet::nobody) fail_without(operation, all.absent);
    if (all.failed != packet::nobody) {
      int kind = mine.kind;
      check(MPI_Bcast(&kind, 1, MPI_INT, all.failed, comm()), operation);
      travelling_errors::raise(kind, share(operation, mine.message, all.failed) + " (on rank " +
                                         std::to_string(all.failed) + ")");
    }
    if (all.dissenter != packet::nobody) {
      const std::string expected = share(operation, call, 0);
      const std::string found = share(operation, call, all.dissenter);
      fail<mpi_error>("the ranks disagree: rank 0 calls ", expected, ", and rank ", all.dissenter,
                      " calls ", found);
    }
  }

  MPI_Comm comm_;
  mutable messages posted_;
  int rank_ = 0;
  int size_ = 1;
  std::int64_t serial_ = 0;
};

}  // namespace weft::detail::ranks
