# Tests of sharing memory with other libraries. Their arrays are small, so none is optimised.
weft_optimise(CXX -O0)
weft_optimise(CUDA -O0)

# The host's tests see CCCL's headers, where there are any, so they are a program of their own.
# The device's are among the suites of the folder above.
list(TRANSFORM interop PREPEND "${PROJECT_SOURCE_DIR}/tests/" OUTPUT_VARIABLE sources)
weft_joined(joined interop.cpp containers.cpp eigen_maps.cpp ${sources})
weft_host_test(interop "${joined}")
target_link_libraries(host_interop PRIVATE $<TARGET_NAME_IF_EXISTS:weft::cuda>)
# The other libraries then check the preconditions of what weft gives them.
target_compile_definitions(host_interop PRIVATE
  _GLIBCXX_ASSERTIONS _LIBCPP_HARDENING_MODE=_LIBCPP_HARDENING_MODE_DEBUG CCCL_ENABLE_ASSERTIONS)

if(NOT WEFT_DLPACK_INCLUDE_DIR)
  message(STATUS "weft: DLPack is not tested, for want of dlpack/dlpack.h")
  return()
endif()

# The library `space`_exchange, and a test of it against each Python package that follows.
function(weft_exchange space source)
  add_library(${space}_exchange MODULE "${source}")
  target_link_libraries(${space}_exchange PRIVATE weft_test_settings)
  # Python cannot load a library that needs a sanitizer's runtime.
  target_compile_options(${space}_exchange PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=all>)
  foreach(package IN LISTS ARGN)
    add_test(NAME ${space}.dlpack_${package}
      COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/exchange.py"
              $<TARGET_FILE:${space}_exchange> ${package})
    set_tests_properties(${space}.dlpack_${package} PROPERTIES LABELS ${space} SKIP_RETURN_CODE 77)
  endforeach()
endfunction()

weft_exchange(host exchange.cpp numpy)
if(WEFT_WITH_CUDA)
  weft_as_cuda(source exchange.cpp)
  weft_exchange(device "${source}" torch cupy)
  target_link_libraries(device_exchange PRIVATE weft::cuda)
  target_compile_options(device_exchange PRIVATE ${device_options})
  add_dependencies(device_tests device_exchange)
endif()
