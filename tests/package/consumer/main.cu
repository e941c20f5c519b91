// The same program, for nvcc.
#include "main.cpp"
