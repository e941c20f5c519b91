# Programs built with flags that let a compiler change floating arithmetic. They matter only with
# the optimiser, and the source must not be joined with others.
weft_host_test(fast_math fast_math.cpp)
target_compile_options(host_fast_math PRIVATE -O2 -ffast-math)
target_link_options(host_fast_math PRIVATE -ffast-math)

if(WEFT_WITH_CUDA)
  weft_as_cuda(source fast_math.cpp)
  weft_device_test(fast_math "${source}")
  target_compile_options(device_fast_math PRIVATE
    --use_fast_math -Xcompiler=-ffast-math ${device_options})
endif()
