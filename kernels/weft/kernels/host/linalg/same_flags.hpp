// Keeps files apart that compile Eigen's routines with different flags.
//
// Eigen's templates have the same names under all flags, and the linker keeps one copy of each. So
// memory that one form allocates could be freed by another, or read with too wide an alignment.
#pragma once

#include <cstdio>
#include <cstdlib>

#include <weft/detail/simd/eigen_core.hpp>

namespace weft::detail::cpu {

// Each file has its own of these constants, so they are not `inline`.

#if defined(__AVX512F__)
constexpr int instruction_set = 4;
#elif defined(__AVX__) && defined(__FMA__)
constexpr int instruction_set = 3;
#elif defined(__AVX__)
constexpr int instruction_set = 2;
#else
constexpr int instruction_set = 1;
#endif

#if !defined(EIGEN_HAS_OPENMP)
constexpr int threading = 0;
#elif defined(EIGEN_VECTORIZE) || defined(WEFT_KEEPS_NVCC_APART)
constexpr int threading = 1;
#else
constexpr int threading = 2;  // Scalar, and under the names of the vectorised form.
#endif

#ifdef EIGEN_USE_BLAS
constexpr int outside_blas = 1;
#else
constexpr int outside_blas = 0;
#endif

/// All that the forms of Eigen's routines differ in, as decimal digits.
constexpr int eigen_flags = instruction_set * 100'000'000 + threading * 10'000'000 +
                            outside_blas * 1'000'000 + EIGEN_MAX_ALIGN_BYTES * 1'000 +
                            EIGEN_MAX_STATIC_ALIGN_BYTES;

/// The linker keeps one copy of this, as it does of Eigen's functions.
template <class Any>
int linked_eigen_flags() {
  return eigen_flags;
}

/// A file that instantiates this can be linked only with those that have the same `Flags`. `T` puts
/// that off until a routine is compiled.
template <class T, int Flags>
struct same_flags {
  static constexpr int storage_order = Eigen::ColMajor;

#ifndef __CUDA_ARCH__
  /// Defines one symbol in a section named for the flags. The linker drops sections of equal names,
  /// and reports the symbol if two are left.
  [[gnu::used]] static void mark() {
#ifdef __ELF__
    asm(".ifndef .Lweft_flags_%c0\n"
        ".pushsection .rodata.weft_flags_%c0, \"aG\", %%progbits, weft_flags_%c0, comdat\n"
        ".Lweft_flags_%c0:\n"
        ".globl weft_host_linear_algebra_needs_the_same_march_and_OpenMP_flags_in_every_file\n"
        "weft_host_linear_algebra_needs_the_same_march_and_OpenMP_flags_in_every_file:\n"
        ".byte 0\n"
        ".popsection\n"
        ".endif"
        :
        : "i"(Flags));
#endif
    static_cast<void>(is_checked);
  }

 private:
  /// Shared libraries meet only when they are loaded.
  static bool check_at_load() noexcept {
    int (*const volatile linked)() = linked_eigen_flags<void>;
    if (linked() == Flags) return true;
    std::fputs("weft: host linear algebra needs the same -march and OpenMP flags in every file\n",
               stderr);
    std::abort();
  }

  static inline const bool is_checked = check_at_load();
#endif
};

}  // namespace weft::detail::cpu
