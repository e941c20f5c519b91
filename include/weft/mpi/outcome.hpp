// One rank's failure, kept until all ranks can throw it.
#pragma once

#include <exception>
#include <new>
#include <string>

#include <weft/mpi/calls.hpp>

namespace weft::detail::ranks {

template <class... Errors>
struct error_list {
  /// The position of the first type that `failure` has, or the length of the list.
  static int find(const std::exception& failure) {
    int position = 0;
    static_cast<void>(
        ((dynamic_cast<const Errors*>(&failure) != nullptr || (++position, false)) || ...));
    return position;
  }

  [[noreturn]] static void raise(int position, const std::string& message) {
    ((position-- == 0 ? throw Errors(message) : void()), ...);
    throw error(message);
  }
};

/// The types that keep their identity between ranks. Any other arrives as `error`.
using travelling_errors = error_list<memory_error, shape_error, index_error, value_error,
                                     device_error, io_error, mpi_error>;

/// The first failure in the work that a rank does alone.
struct outcome {
  bool failed = false;
  int kind = 0;
  std::string message;

  /// Runs `work`, unless something has failed before.
  template <class Work>
  void attempt(const Work& work) {
    if (failed) return;
    try {
      work();
    } catch (const std::bad_alloc&) {
      keep(memory_error("out of host memory"));
    } catch (const std::exception& failure) {
      keep(failure);
    } catch (...) {
      // The cancellation of a thread is no C++ exception, and must go on.
      if (!std::current_exception()) throw;
      keep(error("an exception that is not a std::exception"));
    }
  }

 private:
  void keep(const std::exception& failure) {
    failed = true;
    kind = travelling_errors::find(failure);
    message = failure.what();
  }
};

}  // namespace weft::detail::ranks
