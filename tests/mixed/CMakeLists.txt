# One program from a .cpp and a .cu file, linked in both orders. Inlining would hide a difference.
string(TOUPPER "${CMAKE_BUILD_TYPE}" config)
set(CMAKE_CXX_FLAGS_${config} -O0)
set(CMAKE_CUDA_FLAGS_${config} -O0)

foreach(half own.cpp compute.cu)
  cmake_path(GET half STEM name)
  add_library(mixed_${name} OBJECT ${half})
  target_link_libraries(mixed_${name} PRIVATE weft_test_settings weft::cuda)
endforeach()
weft_device_test(cpp_first $<TARGET_OBJECTS:mixed_own> $<TARGET_OBJECTS:mixed_compute>)
weft_device_test(cu_first $<TARGET_OBJECTS:mixed_compute> $<TARGET_OBJECTS:mixed_own>)
