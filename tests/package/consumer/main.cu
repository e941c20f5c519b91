// The same program, for nvcc.
#include "main.cpp"  // NOLINT(bugprone-suspicious-include)
