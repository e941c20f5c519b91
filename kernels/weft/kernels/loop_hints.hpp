// What each host compiler must be told to vectorise a loop, whatever the user's flags.
#pragma once

#define WEFT_PRAGMA(text) _Pragma(#text)

// nvcc passes GCC's pragmas on, but warns that it does not know them.
#ifdef __NVCC__
#define WEFT_GCC_PRAGMA(text)        \
  WEFT_PRAGMA(nv_diagnostic push)    \
  WEFT_PRAGMA(nv_diag_suppress 1675) \
  WEFT_PRAGMA(GCC text)              \
  WEFT_PRAGMA(nv_diagnostic pop)
#else
#define WEFT_GCC_PRAGMA(text) WEFT_PRAGMA(GCC text)
#endif

#define WEFT_UNROLL(count) WEFT_GCC_PRAGMA(unroll count)

// Before a loop in which no round reads what another writes.
#if defined(__clang__) && !defined(__NVCC__)
#define WEFT_INDEPENDENT WEFT_PRAGMA(clang loop vectorize(assume_safety))
#elif defined(__clang__)
#define WEFT_INDEPENDENT
#else
#define WEFT_INDEPENDENT WEFT_GCC_PRAGMA(ivdep)
#endif

#ifdef __clang__
#define WEFT_HOST_LOOP __attribute__((flatten, noinline))
#else
// GCC fuses a product with a later sum wherever it likes, which would make a value depend on its
// position, and at -O2 it vectorises only the cheapest loops. It would also make a
// plain copy a memcpy, whose narrow stores stall the wide loads after them. A short loop that
// straddles two lines of code takes a quarter longer on AMD's processors.
#define WEFT_HOST_LOOP                                                  \
  __attribute__((flatten, noinline,                                     \
                 optimize("fp-contract=off", "vect-cost-model=dynamic", \
                          "no-tree-loop-distribute-patterns", "align-loops=64")))
#endif
