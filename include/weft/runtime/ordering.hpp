// Ordering the streams that use one device buffer: a read follows the last write, and a write
// follows the reads since as well. With one stream it calls no CUDA function.
#pragma once

#include <algorithm>
#include <cstddef>
#include <mutex>

#include <weft/core/config.hpp>
#include <weft/runtime/current_stream.hpp>
#include <weft/runtime/record.hpp>

#if WEFT_HAS_CUDA
namespace weft::detail::gpu {

/// Prepares a stream for one piece of work, whose buffers are then added.
class buffer_order {
 public:
  explicit buffer_order(stream_state& on)
      : on_(on),
        all_(traffic_of(on.gpu)),
        is_captured_(is_capturing(on.handle)),
        held_(all_.lock()),
        now_{on.serial, thread_number(), all_.advance()} {}

  WEFT_BOOKKEEPING void add(buffer_record& record, use how) {
    // The capture is the user's own. Its graph borrows the buffer, and is theirs to order.
    if (is_captured_) return record.lend();
    const auto mine = std::find_if(record.readers.begin(), record.readers.end(),
                                   [&](const stream_use& by) { return by.stream == now_.stream; });
    const bool has_read = mine != record.readers.end();
    if (!has_read) follow(record.writer);
    if (!has_read || mine->thread != now_.thread) inherit_faults(record.writer);
    if (how == use::write) {
      for (const stream_use& reader : record.readers) follow(reader);
      record.readers.clear();
      record.writer = now_;
      last_write() = now_.when;
    } else if (has_read) {
      *mine = {now_.stream, mine->thread == now_.thread ? now_.thread : 0, now_.when};
    } else {
      std::erase_if(record.readers, [&](const stream_use& by) { return busy(by) == nullptr; });
      record.readers.push_back(now_);
    }
  }

 private:
  /// The stream of `past`, unless all its work is known to be done.
  stream_state* busy(const stream_use& past) const {
    stream_state* const other = all_.numbered(past.stream);
    return other == nullptr || other->is_finished() ? nullptr : other;
  }

  void follow(const stream_use& past) {
    if (past.stream != now_.stream && past.stream != 0) follow_another(past);
  }

  WEFT_BOOKKEEPING void follow_another(const stream_use& past) {
    stream_state* const other = busy(past);
    if (other == nullptr || (on_.is_blocking && other == all_.default_state().get())) return;
    const device_scope scope(on_.gpu);
    if (const checkpoint* const point = other->checkpoint_after(past)) {
      if (point->event == nullptr) return;
      return check(cudaStreamWaitEvent(on_.handle, point->event.get(), 0), "stream");
    }
    if (other->scopes > 0 && !all_.mark(*other) && other->marked < past.when) {
      fail<device_error>("stream: an array was last used on a stream that is now being captured");
    }
    traffic::put_after(on_, *other);
  }

  /// Whoever uses values that may rest on a bad index is told of it too.
  void inherit_faults(const stream_use& writer) {
    if (writer.stream == now_.stream && writer.thread == now_.thread) return;
    const stream_state* const other = all_.numbered(writer.stream);
    if (other == nullptr) return;
    // The list may be our own, and grow.
    for (std::size_t i = 0, count = other->watched.size(); i < count; ++i) {
      const watched_page& known = other->watched[i];
      if (known.thread == writer.thread && known.since <= writer.when) on_.watch(known.page);
    }
  }

  stream_state& on_;
  traffic& all_;
  bool is_captured_;
  std::unique_lock<std::mutex> held_;
  stream_use now_;
};

/// Call before this thread's stream is given work on `records`, which are on one GPU.
WEFT_BOOKKEEPING inline void order(record_list records, use how) {
  const auto is_on_gpu = [](const buffer_record* record) {
    return record != nullptr && record->gpu() != no_gpu;
  };
  const auto first = std::find_if(records.begin(), records.end(), is_on_gpu);
  if (first == records.end()) return;
  if (recording* const active = current_recording()) {
    for (buffer_record* const record : records) {
      if (is_on_gpu(record)) active->borrow(*record, how);
    }
    return;
  }
  buffer_order next(*state_for_work((*first)->gpu()));
  for (buffer_record* const record : records) {
    if (is_on_gpu(record)) next.add(*record, how);
  }
}

}  // namespace weft::detail::gpu
#endif
