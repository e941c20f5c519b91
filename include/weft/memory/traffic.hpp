// The streams that weft has used on each GPU, and how far each of them has got.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <weft/core/config.hpp>
#include <weft/memory/fault.hpp>
#include <weft/memory/gpu.hpp>
#include <weft/memory/stream_calls.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail::gpu {

/// A moment in the host's order of events, counted for each GPU.
using tick = std::uint64_t;

/// What weft knows of one stream. It outlives the stream until the stream's work is done.
struct stream_state {
  cudaStream_t handle = default_handle();
  int gpu = 0;
  /// CUDA's number for the stream which, unlike its handle, no later stream has.
  std::optional<unsigned long long> id;
  /// Null where the stream is borrowed.
  std::shared_ptr<CUstream_st> owned;
  /// When it was last given work.
  std::atomic<tick> used = 0;

  // The rest is guarded by the mutex of its `traffic`.

  /// How many scopes have it current. With none, `fence` follows all its work, and the handle,
  /// which the user may have destroyed, is left alone.
  int scopes = 0;
  shared_event fence;
  /// When `fence` was recorded.
  tick marked = 0;
  /// An earlier fence, kept until it is reached: a busy stream never reaches its newest.
  shared_event probe;
  tick probed = 0;
  /// The work that it was given before this is known to be done.
  tick passed = 0;
  /// Whether the default stream has yet to be put after `fence`.
  bool unfollowed = false;
  /// The thread that last began or ended a scope.
  std::thread::id thread;
  /// The page of its own kernels, and those of graphs and streams whose work is ahead of it.
  std::shared_ptr<fault_page> fault;
  fault_pages watched;
  /// The handles of cuBLAS and cuSOLVER, once linear algebra has used the stream.
  std::shared_ptr<void> libraries;

  bool is_finished() const { return scopes == 0 && passed == marked; }

  void watch(const std::shared_ptr<fault_page>& page) {
    if (page != nullptr && std::find(watched.begin(), watched.end(), page) == watched.end()) {
      watched.push_back(page);
    }
  }

  fault_pages faults() const {
    fault_pages all = watched;
    if (fault != nullptr) all.push_back(fault);
    return all;
  }

  /// Brings `passed` up to date, without waiting.
  void poll() {
    if (passed < probed) {
      if (!has_happened(probe, "stream")) return;
      passed = probed;
    }
    if (passed < marked && has_happened(fence, "stream")) passed = marked;
  }
};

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
    made->id = id;
    return streams_.emplace_back(made);
  }

  /// Starts a scope, after the work of the default stream.
  void enter(stream_state& on) {
    unsigned flags = 0;
    if (&on != default_.get() && !is_capturing(on.handle)) {
      check(cudaStreamGetFlags(on.handle, &flags), "stream_scope");
    }
    const auto held = lock();
    // CUDA orders a blocking stream itself.
    if ((flags & cudaStreamNonBlocking) != 0) {
      if (!mark(*default_)) {
        fail<device_error>(
            "stream_scope: the default stream cannot be followed while a blocking stream is being "
            "captured");
      }
      put_after(on, *default_);
    }
    ++on.scopes;
    on.thread = std::this_thread::get_id();
  }

  /// Ends a scope.
  void leave(stream_state& on) {
    note_use(on);
    const auto held = lock();
    --on.scopes;
    on.thread = std::this_thread::get_id();
    if (&on != default_.get() && mark(on)) any_unfollowed_ = on.unfollowed = true;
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
    if (default_->passed == default_->marked) default_->fence = default_->probe = nullptr;
    all.clear();
    prune();
  }

  // The rest need the lock.

  const std::vector<std::shared_ptr<stream_state>>& streams() const { return streams_; }
  tick advance() { return ++clock_; }

  /// Whether a wait for `on` reports the index errors of `other`. The default stream answers for
  /// the scopes that this thread has left, and for the streams that nobody can wait for any more.
  bool answers_for(const stream_state& on, const std::shared_ptr<stream_state>& other) const {
    if (&on == other.get()) return true;
    if (&on != default_.get() || other->scopes > 0) return false;
    return other->thread == std::this_thread::get_id() ||
           (other.use_count() == 1 && other->owned != nullptr);
  }

  /// Where the index errors are that a wait for `on` reports.
  fault_pages faults_of(const stream_state& on) const {
    fault_pages all;
    for (const auto& other : streams_) {
      if (!answers_for(on, other)) continue;
      for (auto& page : other->faults()) all.push_back(std::move(page));
    }
    return all;
  }

  /// Records the fence of a stream whose handle is valid. It is false during a capture.
  bool mark(stream_state& on) {
    // That handle names another stream on each thread, but the default stream waits for them all.
    const bool is_elsewhere =
        on.handle == cudaStreamPerThread && on.thread != std::this_thread::get_id();
    cudaStream_t handle = is_elsewhere ? default_handle() : on.handle;
    if (!takes_fences(handle)) return false;
    if (on.passed < on.marked && on.probed <= on.passed) {
      std::swap(on.fence, on.probe);
      on.probed = on.marked;
    }
    if (on.fence == nullptr) on.fence = new_event("stream");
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
  /// Forgets the streams that nothing refers to, once they are done and have no error to report.
  WEFT_BOOKKEEPING void prune() {
    const beside_capture allowed;
    for (const auto& known : streams_) {
      if (known.use_count() == 1) known->poll();
    }
    std::erase_if(streams_, [](const std::shared_ptr<stream_state>& known) {
      if (known.use_count() > 1 || !known->is_finished()) return false;
      const fault_pages pages = known->faults();
      return std::none_of(pages.begin(), pages.end(), std::mem_fn(&fault_page::is_raised));
    });
  }

  int ordinal_;
  std::mutex mutex_;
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
