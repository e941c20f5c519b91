// A libFuzzer entry for .npy bytes. Build it with clang's -fsanitize=fuzzer,address,undefined.
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include <weft/io/npy_load.hpp>

namespace fuzz_npy {
namespace {

using namespace weft::detail::npy;

void require(bool holds) {
  if (!holds) std::abort();
}

class bytes_source : public subject {
 public:
  explicit bytes_source(std::string_view bytes) : subject("fuzz", "input"), rest_(bytes) {}

  std::uint64_t remaining() const { return rest_.size(); }

  void read(void* to, std::size_t bytes) {
    require(bytes <= rest_.size());
    rest_.remove_prefix(rest_.copy(static_cast<char*>(to), bytes));
  }

 private:
  std::string_view rest_;
};

/// A file loads within its own size, or else gets a short and printable `io_error`.
template <class T>
void check(std::string_view bytes) {
  try {
    bytes_source source(bytes);
    const header declared = read_header(source);
    const auto loaded = read_array<T, weft::dyn>(source, declared);
    require(loaded.shape() == declared.shape && loaded.size() <= std::ssize(bytes));

    const std::string written = format_header(declared);
    bytes_source again(written);
    const header same = read_header(again);
    require(same.descr == declared.descr && same.shape == declared.shape &&
            same.fortran_order == declared.fortran_order && again.remaining() == 0);
  } catch (const weft::io_error& error) {
    constexpr std::size_t most_message_bytes = 1024;
    const std::string_view message = error.what();
    require(message.starts_with("fuzz: 'input': ") && message.size() <= most_message_bytes);
    for (const char c : message) require(c >= ' ' && c <= '~');
  }
}

void check_all(std::string_view bytes) {
  check<std::complex<double>>(bytes);
  check<std::int64_t>(bytes);
}

}  // namespace
}  // namespace fuzz_npy

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses the name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzz_npy::check_all({reinterpret_cast<const char*>(data), size});
  return 0;
}
