// The streams that weft has used on each GPU, and how far each of them has got.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include <weft/core/config.hpp>
#include <weft/runtime/stream_state.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail::gpu {

/// The streams of one GPU, which must be current when a member calls CUDA.
class traffic {
 public:
  explicit traffic(int ordinal) : ordinal_(ordinal) {
    default_->gpu = per_thread_->gpu = ordinal;
    per_thread_->handle = cudaStreamPerThread;
    default_->scopes = 1;
  }

  [[nodiscard]] std::unique_lock<std::mutex> lock() { return std::unique_lock(mutex_); }
  const std::shared_ptr<stream_state>& default_state() const { return default_; }
  /// Stands in for it while the user captures CUDA's stream for a thread. It is never fenced.
  const std::shared_ptr<stream_state>& per_thread_state() const { return per_thread_; }

  bool was_used() {
    const auto held = lock();
    return std::any_of(streams_.begin(), streams_.end(),
                       [](const auto& on) { return on->used != 0; });
  }

  /// Notes that `on` may now touch any memory that is allocated.
  void note_use(stream_state& on) const {
    const tick now = clock_.load(std::memory_order_relaxed);
    tick before = on.used.load(std::memory_order_relaxed);
    while (before < now && !on.used.compare_exchange_weak(before, now)) {
    }
  }

  /// Call before giving `on` work. The default stream first goes after the scopes that have ended.
  void prepare(stream_state& on) {
    note_use(on);
    if (&on != default_.get() || !any_unfollowed_.load()) return;
    const auto held = lock();
    for (const auto& other : streams_) {
      if (std::exchange(other->unfollowed, false)) put_after(on, *other);
    }
    any_unfollowed_ = false;
  }

  /// A new stream. It does not block with the default stream, or any thread that used
  /// that would break a capture; `enter` and `prepare` order the two instead.
  std::shared_ptr<stream_state> create() {
    cudaStream_t handle = nullptr;
    check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "stream");
    std::shared_ptr<CUstream_st> owned(
        handle, [](cudaStream_t unused) { ignore(cudaStreamDestroy(unused)); });
    auto made = find(handle);
    const auto held = lock();
    made->owned = std::move(owned);
    return made;
  }

  /// The state of a stream of this GPU.
  std::shared_ptr<stream_state> find(cudaStream_t handle) {
    std::optional<unsigned long long> id;
    // CUDA does not give the number during a capture. A second state for a stream is only cautious.
    if (!is_capturing(handle)) check(cudaStreamGetId(handle, &id.emplace()), "stream");
    const auto held = lock();
    for (const auto& known : streams_) {
      if (id.has_value() && known->id == id) return known;
    }
    prune();
    const auto made = std::make_shared<stream_state>();
    made->handle = handle;
    made->gpu = ordinal_;
    made->serial = ++last_serial_;
    made->id = id;
    return streams_.emplace_back(made);
  }

  /// Starts a scope, after the work of the default stream.
  void enter(stream_state& on) {
    unsigned flags = 0;
    const bool has_flags = &on != default_.get() && !is_capturing(on.handle);
    if (has_flags) check(cudaStreamGetFlags(on.handle, &flags), "stream_scope");
    const auto held = lock();
    if (has_flags) on.is_blocking = (flags & cudaStreamNonBlocking) == 0;
    if (has_flags && !on.is_blocking) {
      if (!mark(*default_)) {
        fail<device_error>(
            "stream_scope: the default stream cannot be followed while a blocking stream is being "
            "captured");
      }
      default_->add_checkpoint(default_->marked, default_->fence);
      put_after(on, *default_);
    }
    ++on.scopes;
    on.thread = thread_number();
  }

  /// Ends a scope.
  void leave(stream_state& on) {
    note_use(on);
    const auto held = lock();
    --on.scopes;
    on.thread = thread_number();
    if (&on == default_.get() || !mark(on)) return;
    any_unfollowed_ = on.unfollowed = true;
    on.add_checkpoint(on.marked, on.fence);
  }

  /// Waits for the work that every stream has now. `mine` is this thread's.
  WEFT_BOOKKEEPING void drain(stream_state& mine, const char* operation) {
    struct pending {
      std::shared_ptr<stream_state> of;
      shared_event fence;
      tick marked;
    };
    std::vector<pending> all;
    auto held = lock();
    for (const auto& other : streams_) {
      if (other.get() == &mine || other->used == 0) continue;
      if (other->scopes > 0) mark(*other);
      if (other->passed < other->marked) all.push_back({other, other->fence, other->marked});
    }
    const tick start = advance();
    held.unlock();
    const bool waits_for_mine = mine.used != 0 && !is_capturing(mine.handle);
    if (waits_for_mine) check(cudaStreamSynchronize(mine.handle), operation);
    for (const pending& each : all) check(cudaEventSynchronize(each.fence.get()), operation);
    held.lock();
    for (const pending& each : all) each.of->passed = std::max(each.of->passed, each.marked);
    if (waits_for_mine && mine.marked < start) mine.passed = mine.marked = start;
    // A program that is back to one stream then holds nothing that a reset of the GPU would break.
    for (const auto& other : streams_) other->checkpoints.clear();
    if (default_->passed == default_->marked) default_->fence = default_->probe = nullptr;
    all.clear();
    prune();
  }

  // The rest need the lock.

  const std::vector<std::shared_ptr<stream_state>>& streams() const { return streams_; }
  tick advance() { return ++clock_; }

  /// The stream with this serial; null once it has ended, and its work is done.
  stream_state* numbered(std::uint64_t serial) const {
    for (const auto& known : streams_) {
      if (known->serial == serial) return known.get();
    }
    return nullptr;
  }

  /// Where the index errors are that this thread's wait for `on` reports.
  fault_pages faults_of(const stream_state& on) const {
    fault_pages all;
    for (const auto& other : streams_) {
      if (!answers_for(on, other)) continue;
      for (const watched_page& known : other->watched) {
        if (is_mine(known)) all.push_back(known.page);
      }
    }
    return all;
  }

  /// The same, for a wait that is about to look at them. The thread's own pages stay in place.
  WEFT_BOOKKEEPING fault_pages collect_faults(const stream_state& on) {
    fault_pages all;
    for (const auto& other : streams_) {
      if (other->watched.empty() || !answers_for(on, other)) continue;
      std::vector<watched_page> staying;
      for (watched_page& known : other->watched) {
        if (is_mine(known)) {
          all.push_back(known.page);
          if (!known.is_own || known.thread != thread_number()) continue;
          known.since = watched_page::never;
        }
        staying.push_back(std::move(known));
      }
      other->watched = std::move(staying);
    }
    return all;
  }

  /// Records the fence of a stream whose handle is valid. It is false during a capture.
  bool mark(stream_state& on) {
    // That handle names another stream on each thread, but the default stream waits for them all.
    const bool is_elsewhere = on.handle == cudaStreamPerThread && on.thread != thread_number();
    cudaStream_t handle = is_elsewhere ? default_handle() : on.handle;
    if (!takes_fences(handle)) return false;
    if (on.passed < on.marked && on.probed <= on.passed) {
      std::swap(on.fence, on.probe);
      on.probed = on.marked;
    }
    // A checkpoint may share the last one.
    if (on.fence.use_count() != 1) on.fence = new_event("stream");
    const tick now = advance();
    check(cudaEventRecord(on.fence.get(), handle), "stream");
    on.marked = now;
    return true;
  }

  /// Makes the later work of `on` wait, on the device, for the fence of `other`.
  static void put_after(const stream_state& on, const stream_state& other) {
    if (other.passed == other.marked) return;
    check(cudaStreamWaitEvent(on.handle, other.fence.get(), 0), "stream");
  }

 private:
  /// Whether a wait for `on` reports the index errors of `other`. The default stream answers for
  /// the scopes that this thread has left, and for the streams that nobody can wait for any more.
  bool answers_for(const stream_state& on, const std::shared_ptr<stream_state>& other) const {
    if (&on == other.get()) return true;
    if (&on != default_.get() || other->scopes > 0) return false;
    return other->thread == thread_number() || (other.use_count() == 1 && other->owned != nullptr);
  }

  static bool is_mine(const watched_page& known) {
    return known.thread == thread_number() || !living_threads::has(known.thread);
  }

  /// Forgets the streams that nothing refers to, once they are done and have no error to report.
  WEFT_BOOKKEEPING void prune() {
    const beside_capture allowed;
    for (const auto& known : streams_) {
      if (known.use_count() == 1) known->poll();
    }
    std::erase_if(streams_, [](const std::shared_ptr<stream_state>& known) {
      if (known.use_count() > 1 || !known->is_finished()) return false;
      return std::none_of(known->watched.begin(), known->watched.end(),
                          [](const watched_page& each) { return each.page->is_raised(); });
    });
  }

  int ordinal_;
  std::mutex mutex_;
  std::uint64_t last_serial_ = 1;
  std::atomic<tick> clock_ = 1;
  std::atomic<bool> any_unfollowed_ = false;
  std::shared_ptr<stream_state> default_ = std::make_shared<stream_state>();
  std::shared_ptr<stream_state> per_thread_ = std::make_shared<stream_state>();
  std::vector<std::shared_ptr<stream_state>> streams_{default_};
};

/// The one `State` of a GPU. It is never destroyed: a static object's destructor may use arrays.
template <class State>
State& one_for_gpu(int ordinal) {
  static const auto* const all = []() __attribute__((cold, noinline)) {
    const int count = device_count();
    auto* const made = new std::vector<std::unique_ptr<State>>;
    for (int gpu = 0; gpu < count; ++gpu) made->push_back(std::make_unique<State>(gpu));
    return made;
  }();
  return *(*all)[static_cast<std::size_t>(ordinal)];
}

inline traffic& traffic_of(int ordinal) { return one_for_gpu<traffic>(ordinal); }

}  // namespace weft::detail::gpu
#endif
