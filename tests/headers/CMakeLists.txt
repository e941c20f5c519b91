# Every header compiles alone.
option(WEFT_CHECK_HEADERS "Compile each header alone" OFF)
if(NOT WEFT_CHECK_HEADERS)
  return()
endif()
weft_optimise(CXX -O0)

set(roots "${PROJECT_SOURCE_DIR}/include" "${PROJECT_SOURCE_DIR}/kernels")
foreach(root IN LISTS roots)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/*.hpp" "${root}/*.cuh")
  foreach(header IN LISTS headers)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${root}/${header}")
    # CUDA's headers slow the compiler, and change nothing in a header that does not mention them.
    file(STRINGS "${root}/${header}" mentions REGEX "CUDA|cuda|gpu::")
    if(header MATCHES "cuh$")
      list(APPEND for_nvcc ${header})
    elseif(mentions AND WEFT_WITH_CUDA)
      list(APPEND with_cuda ${header})
    else()
      list(APPEND plain ${header})
    endif()
  endforeach()
endforeach()
list(JOIN roots "," roots)

# The target headers_`kind`, with a source for each chain of the headers in the list `kind`.
function(weft_check_headers kind extension library)
  execute_process(
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/chains.py" "${roots}" ${${kind}}
    OUTPUT_VARIABLE chains OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  string(REPLACE "\n" ";" chains "${chains}")
  add_library(headers_${kind} OBJECT)
  target_link_libraries(headers_${kind} PRIVATE ${library} weft_strict)
  foreach(chain IN LISTS chains)
    string(REGEX MATCH "[^ ]+$" last "${chain}")
    string(REGEX REPLACE "([^ ]+) ?" "#include <\\1>\n" text "${chain}")
    file(CONFIGURE OUTPUT "${last}.${extension}" CONTENT "${text}")
    target_sources(headers_${kind} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${last}.${extension}")
  endforeach()
endfunction()

weft_check_headers(plain cpp weft::weft)
if(WEFT_WITH_CUDA)
  weft_check_headers(with_cuda cpp weft::cuda)
  # nvcc's pass for the device reads the host's code too.
  weft_check_headers(for_nvcc cu weft::cuda)
  set_target_properties(headers_for_nvcc PROPERTIES
    CUDA_PTX_COMPILATION ON CUDA_ARCHITECTURES 90-virtual)
endif()
