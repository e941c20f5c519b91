// A C library around `to_dlpack` and `from_dlpack`, which exchange.py calls. nvcc builds it for the
// device.
#include <complex>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include <weft/array/create.hpp>
#include <weft/array/evaluate.hpp>
#include <weft/interop/dlpack.hpp>
#include <weft/ops/arithmetic.hpp>
#include <weft/ops/compound.hpp>
#include <weft/runtime/stream.hpp>
#include <weft/views/rearrange.hpp>

namespace exchange {

using namespace weft;

#ifdef __CUDACC__
using space = device;
#else
using space = host;
#endif

/// Not the default stream, so that only the protocol orders weft's work and Python's.
struct on_own_stream {
#ifdef __CUDACC__
  static const stream& own() {
    static const stream one;
    return one;
  }
  stream_scope scope{own()};
#endif
};

inline std::optional<dlpack_tensor<double, dyn, space>> held;

/// Calls `body` with a null pointer to the struct that is chosen, and gives an error's message.
const char* with_struct([[maybe_unused]] bool versioned, const auto& body) {
  static std::string message;
  try {
    [[maybe_unused]] const on_own_stream scope;
#ifdef DLPACK_MAJOR_VERSION
    if (versioned) body(static_cast<DLManagedTensorVersioned*>(nullptr));
#endif
    if (!versioned) body(static_cast<DLManagedTensor*>(nullptr));
    return nullptr;
  } catch (const error& failure) {
    message = failure.what();
    return message.c_str();
  }
}

/// A 2 x 3 array of 0 to 5 as the one of `Ts` that NumPy calls `name`.
template <class Managed, class... Ts>
Managed* counted(const std::string& name, std::intptr_t stream) {
  Managed* result = nullptr;
  const auto attempt = [&]<class T>(T) {
    if (name != detail::type_name<T>()) return;
    auto staged = empty<T>({2, 3});
    for (int i = 0; i < 6; ++i)
      staged.data()[i] = static_cast<T>(static_cast<detail::real_t<T>>(i));
    if constexpr (std::same_as<space, host>) {
      result = to_dlpack<Managed>(std::move(staged), stream);
    } else {
      result = to_dlpack<Managed>(to<space>(staged), stream);
    }
  };
  (attempt(Ts{}), ...);
  return result;
}

extern "C" {

bool has_versions() {
#ifdef DLPACK_MAJOR_VERSION
  return true;
#else
  return false;
#endif
}

#ifdef __CUDACC__
std::intptr_t wanted_stream() {
  const on_own_stream scope;
  return dlpack_stream();
}
#endif

const char* give_counted(bool versioned, const char* type, std::intptr_t stream, void** result) {
  return with_struct(versioned, [&]<class Managed>(Managed*) {
    *result = counted<Managed, bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
                      std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t, float, double,
                      std::complex<float>, std::complex<double>>(type, stream);
  });
}

/// Takes a tensor of doubles, doubles it in place, and keeps it.
const char* hold_doubled(bool versioned, void* tensor) {
  return with_struct(versioned, [&]<class Managed>(Managed*) {
    held = from_dlpack<double, dyn, space>(static_cast<Managed*>(tensor));
    held->view() *= 2;
  });
}

const char* lend_transposed(bool versioned, std::intptr_t stream, void** result) {
  return with_struct(versioned, [&]<class Managed>(Managed*) {
    if (held.has_value()) *result = to_dlpack<Managed>(transpose(held->view()), stream);
  });
}

void drop() { held.reset(); }
}

}  // namespace exchange
