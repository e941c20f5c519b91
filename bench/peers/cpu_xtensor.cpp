// The CPU workloads in xtensor, with xsimd.
#include <array>
#include <complex>
#include <cstddef>
#include <string>
#include <variant>

#include <xtensor/containers/xadapt.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/views/xview.hpp>

#include "peers/cpu_peers.hpp"

namespace bench {
namespace {

/// A tensor of static rank. The `+` makes `adapt` copy the pointer rather than refer to it.
template <class T, class... Extents>
auto tensor(T* data, Extents... extents) {
  return xt::adapt(+data, static_cast<std::size_t>((extents * ...)), xt::no_ownership(),
                   std::array{static_cast<std::size_t>(extents)...});
}

template <class Out, class Expression>
void store(Out out, const Expression& e) {
  xt::noalias(out) = e;
}

kernel kernel_for(work::triad w) {
  return [out = tensor(w.out, w.n), b = tensor(w.b, w.n), c = tensor(w.c, w.n)]() mutable {
    xt::noalias(out) = b + 0.4 * c;
  };
}

kernel kernel_for(work::math w) {
  return [w] { store(tensor(w.out, w.n), xt::exp(-tensor(w.a, w.n)) * xt::sin(tensor(w.b, w.n))); };
}

kernel kernel_for(work::mixed w) {
  return [w] {
    const auto z = xt::cast<std::complex<double>>(tensor(w.z, w.n));
    store(tensor(w.out, w.n), z * tensor(w.r, w.n) + z);
  };
}

kernel kernel_for(work::broadcast w) {
  return [w] {
    store(tensor(w.out, w.n, w.n),
          tensor(w.a, w.n, w.n) * tensor(w.row, w.n) + tensor(w.column, w.n, 1));
  };
}

kernel kernel_for(work::transpose w) {
  return [w] {
    store(tensor(w.out, w.n, w.n), tensor(w.a, w.n, w.n) + xt::transpose(tensor(w.b, w.n, w.n)));
  };
}

// As a broadcast over four axes, since `kron` is not in xtensor itself.
kernel kernel_for(work::kron w) {
  return [w] {
    const int64_t n = w.n;
    store(tensor(w.out, n, n, n, n), tensor(w.a, n, 1, n, 1) * tensor(w.b, 1, n, 1, n) +
                                         tensor(w.c, n, 1, n, 1) * tensor(w.d, 1, n, 1, n));
  };
}

kernel kernel_for(work::stencil w) {
  return [w] {
    const int64_t m = w.n - 2;
    const auto cube = tensor(w.u, w.n, w.n, w.n);
    const auto u = [&](int64_t i, int64_t j, int64_t k) {
      return xt::view(cube, xt::range(i, i + m), xt::range(j, j + m), xt::range(k, k + m));
    };
    store(tensor(w.out, m, m, m), u(0, 1, 1) + u(2, 1, 1) + u(1, 0, 1) + u(1, 2, 1) + u(1, 1, 0) +
                                      u(1, 1, 2) - 6.0 * u(1, 1, 1));
  };
}

kernel kernel_for(work::distance w) {
  return [w] { *w.out = xt::sum<float>(xt::square(tensor(w.a, w.n) - tensor(w.b, w.n)))(); };
}

// Row by row, since a lazy `sum` walks down the columns and an immediate one needs a temporary.
kernel kernel_for(work::colsum w) {
  return [w] {
    auto out = tensor(w.out, w.n);
    out.fill(0);
    for (int64_t i = 0; i < w.n; ++i) {
      xt::noalias(out) += tensor(w.a + i * w.n, w.n) * tensor(w.b + i * w.n, w.n);
    }
  };
}

}  // namespace

kernel xtensor_kernel(const workload& job) {
  return std::visit([](auto w) { return kernel_for(w); }, job);
}

std::string xtensor_version() {
  return std::to_string(XTENSOR_VERSION_MAJOR) + '.' + std::to_string(XTENSOR_VERSION_MINOR);
}

}  // namespace bench
