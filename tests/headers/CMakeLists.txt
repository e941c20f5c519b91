# Every header compiles alone.
option(WEFT_CHECK_HEADERS "Compile each header alone" OFF)
if(NOT WEFT_CHECK_HEADERS)
  return()
endif()

foreach(root include kernels)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/${root}"
       "${PROJECT_SOURCE_DIR}/${root}/*.hpp" "${PROJECT_SOURCE_DIR}/${root}/*.cuh")
  foreach(header IN LISTS headers)
    # CUDA's headers slow the compiler, and change nothing in a header that does not mention them.
    file(STRINGS "${PROJECT_SOURCE_DIR}/${root}/${header}" mentions REGEX "CUDA|cuda|gpu::")
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${header}.cpp")
    if(header MATCHES "cuh$")
      set(source "${CMAKE_CURRENT_BINARY_DIR}/${header}.cu")
      list(APPEND for_nvcc "${source}")
    elseif(mentions AND WEFT_WITH_CUDA)
      list(APPEND with_cuda "${source}")
    else()
      list(APPEND plain "${source}")
    endif()
    file(CONFIGURE OUTPUT "${source}" CONTENT "#include <${header}>\n")
  endforeach()
endforeach()

add_library(headers_plain OBJECT ${plain})
target_link_libraries(headers_plain PRIVATE weft::weft weft_strict)
if(WEFT_WITH_CUDA)
  add_library(headers_with_cuda OBJECT ${with_cuda})
  target_link_libraries(headers_with_cuda PRIVATE weft::cuda weft_strict)
  # nvcc's pass for the device reads the host's code too.
  add_library(headers_for_nvcc OBJECT ${for_nvcc})
  target_link_libraries(headers_for_nvcc PRIVATE weft::cuda weft_strict)
  set_target_properties(headers_for_nvcc PROPERTIES
    CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
endif()
