// Saves that are killed or run side by side, and what reaches the disk when.
#include <cerrno>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <string>
#include <utility>
#include <vector>

#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <weft/npy.hpp>
#ifdef WEFT_WITH_NPZ
#include <weft/npz.hpp>
#endif

#include "io/files.hpp"

namespace saves_tests {
namespace {

namespace fs = std::filesystem;
using namespace testing;

/// Sees this thread's calls of `fsync`, and gives the error for each, or 0.
thread_local std::function<int(const struct stat&)> watcher;

/// Runs `work` with `given` as the watcher.
std::string watched(decltype(watcher) given, const std::function<void()>& work) {
  watcher = std::move(given);
  std::string message = failure_of(work);
  watcher = nullptr;
  return message;
}

/// A way to save a number, and to load it.
struct format {
  void (*save)(const fs::path&, int);
  int (*load)(const fs::path&);
};

const format formats[] = {
    {[](const fs::path& path, int value) { weft::save_npy(path, weft::array<int, 0>(value)); },
     [](const fs::path& path) { return *weft::load_npy<int, 0>(path).data(); }},
#ifdef WEFT_WITH_NPZ
    {[](const fs::path& path, int value) { weft::save_npz(path, {{"n", value}}); },
     [](const fs::path& path) { return *weft::npz_file(path).load<int, 0>("n").data(); }},
#endif
};

/// Starts a process that saves, and gets `signal` once its temporary is written.
pid_t interrupted_save(const format& kind, const fs::path& path, int value, int signal) {
  const pid_t child = fork();
  if (child == 0) {
    const auto interrupt = [&](const struct stat& file) {
      return S_ISREG(file.st_mode) ? std::raise(signal) : 0;
    };
    _exit(watched(interrupt, [&] { kind.save(path, value); }) == "no error" ? 0 : 1);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, WUNTRACED) == child);
  REQUIRE(!WIFEXITED(status));
  return child;
}

TEST_CASE("saves: the data is flushed before it takes the name, and the directory after") {
  for (const format& kind : formats) {
    const scratch directory;
    const fs::path path = directory / "a";
    kind.save(path, 1);
    std::vector<std::pair<ino_t, int>> seen;
    const auto note = [&](const struct stat& file) {
      seen.emplace_back(file.st_ino, kind.load(path));
      if (S_ISREG(file.st_mode)) CHECK(std::cmp_equal(file.st_size, fs::file_size(path)));
      return 0;
    };
    CHECK(watched(note, [&] { kind.save(path, 2); }) == "no error");
    struct stat file = {}, folder = {};
    REQUIRE((stat(path.c_str(), &file) == 0 && stat(directory.path().c_str(), &folder) == 0));
    CHECK((seen == decltype(seen){{file.st_ino, 1}, {folder.st_ino, 2}}));
  }
}

TEST_CASE("saves: a disk that fails to flush keeps the old file, and one that need not is used") {
  for (const format& kind : formats) {
    const scratch directory;
    const fs::path path = directory / "a";
    kind.save(path, 1);
    const auto save = [&] { kind.save(path, 2); };
    check_message(watched([](const struct stat&) { return EIO; }, save), path, "cannot write");
    CHECK(kind.load(path) == 1);
    CHECK(directory.entries() == 1);
    CHECK(watched([](const struct stat&) { return EINVAL; }, save) == "no error");
    CHECK(kind.load(path) == 2);
  }
}

TEST_CASE("saves: the next in the directory removes what a killed one left") {
  for (const format& kind : formats) {
    const scratch directory;
    kind.save(directory / "a", 1);
    interrupted_save(kind, directory / "a", 2, SIGKILL);
    CHECK(kind.load(directory / "a") == 1);
    CHECK(directory.entries() > 1);
    kind.save(directory / "b", 3);
    CHECK(directory.entries() == 2);
  }
}

TEST_CASE("saves: one that is under way in another process is left alone, however old") {
  for (const format& kind : formats) {
    const scratch directory;
    const pid_t child = interrupted_save(kind, directory / "a", 2, SIGSTOP);
    for (const auto& entry : fs::directory_iterator(directory.path())) {
      fs::last_write_time(entry, entry.last_write_time() - std::chrono::days(2));
    }
    CHECK(failure_of([&] { kind.save(directory / "a", 1); }) == "no error");
    kill(child, SIGCONT);
    int status = -1;
    REQUIRE(waitpid(child, &status, 0) == child);
    CHECK(status == 0);
    CHECK(kind.load(directory / "a") == 2);
    CHECK(directory.entries() == 1);
  }
}

TEST_CASE("saves: threads that replace one file all succeed") {
  const scratch directory;
  const auto save_often = [&] {
    watcher = [](const struct stat&) { return EINVAL; };  // Without the disk they meet more often.
    for (int turn = 0; turn < 300; ++turn) formats[0].save(directory / "a", 7);
  };
  std::vector<std::future<void>> threads(4);
  for (auto& thread : threads) thread = std::async(std::launch::async, save_often);
  for (auto& thread : threads) CHECK_NOTHROW(thread.get());
  CHECK(formats[0].load(directory / "a") == 7);
  CHECK(directory.entries() == 1);
}

TEST_CASE("saves: another machine's temporary goes after a day, and no other file does") {
  const scratch directory;
  const auto place = [&](const char* name, int hours_ago) {
    fs::path path = directory / name;
    std::ofstream(path) << "left";
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(hours_ago));
    return path;
  };
  const fs::path gone[] = {place(".weft-0-1.tmp", 25), place(".weft-0-1.lock", 25)};
  const fs::path kept[] = {place(".weft-0-2.tmp", 23), place(".weft-0-2.lock", 23),
                           place(".weft-notes.tmp", 25), place(".weft-1.tmp", 25),
                           place(".weft-0-1.npy", 25)};
  formats[0].save(directory / "a", 1);
  for (const fs::path& path : gone) CHECK(!fs::exists(path));
  for (const fs::path& path : kept) CHECK(fs::exists(path));
}

}  // namespace
}  // namespace saves_tests

// This program's own `fsync` takes the place of the C library's.
extern "C" int fsync(int descriptor) {
  struct stat file = {};
  if (saves_tests::watcher && fstat(descriptor, &file) == 0) {
    errno = saves_tests::watcher(file);
    if (errno != 0) return -1;
  }
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}
