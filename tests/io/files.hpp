// What the tests of files share: NumPy's samples, messages, and limits on the process.
#pragma once

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <string>

#include <sys/resource.h>

#include <weft/core/error.hpp>

#include "support/scratch.hpp"

namespace testing {

/// Runs a script that lies beside this header, and tells whether it succeeded.
inline bool run_oracle(const std::string& script, const std::filesystem::path& path) {
  const std::string command =
      "'" WEFT_TEST_PYTHON "' '" WEFT_TESTS_DIR "/io/" + script + "' '" + path.string() + "'";
  return std::system(command.c_str()) == 0;
}

/// The message of the `Error` that `action` throws.
template <class Error = weft::io_error, class Action>
std::string failure_of(const Action& action) {
  try {
    static_cast<void>(action());
  } catch (const Error& failure) {
    return failure.what();
  }
  return "no error";
}

inline void check_message(const std::string& message, const std::filesystem::path& path,
                          const std::string& cause) {
  CAPTURE(message);
  CAPTURE(cause);
  CHECK(message.find(path.string()) != std::string::npos);
  CHECK(message.rfind(cause) != std::string::npos);
}

/// Lowers a limit for a scope. With `RLIMIT_FSIZE` writes fail as on a full disk, even for root.
class resource_limit {
 public:
  resource_limit(int resource, rlim_t bytes)
      : resource_(resource), handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(resource, &previous_);
    const rlimit lowered{bytes, previous_.rlim_max};
    REQUIRE(setrlimit(resource, &lowered) == 0);
  }
  ~resource_limit() {
    setrlimit(resource_, &previous_);
    std::signal(SIGXFSZ, handler_);
  }
  resource_limit(const resource_limit&) = delete;
  resource_limit& operator=(const resource_limit&) = delete;

 private:
  int resource_;
  void (*handler_)(int);
  rlimit previous_{};
};

}  // namespace testing
