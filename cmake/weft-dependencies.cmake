# Finds Eigen and CUDA. The installed package reads this file too, so a package that was made
# without CUDA serves a machine that has it.

# A version request would refuse Eigen 5, whose package accepts only its own major version.
if(NOT TARGET Eigen3::Eigen)
  find_package(Eigen3 REQUIRED NO_MODULE)
endif()

# Defines weft::cuda as WEFT_CUDA asks. It gives .cpp files the runtime and its headers, and does
# not enable the CUDA language: a project with .cu files does that itself.
function(weft_add_cuda_target)
  string(TOUPPER "${WEFT_CUDA}" wanted)
  if(TARGET weft::cuda)
    return()
  elseif(NOT DEFINED WEFT_CUDA OR wanted STREQUAL "AUTO")
    find_package(CUDAToolkit 13 QUIET)
  elseif(wanted MATCHES "^(ON|YES|TRUE|1)$")
    find_package(CUDAToolkit 13 REQUIRED)
  elseif(wanted MATCHES "^(OFF|NO|FALSE|0)$")
    return()
  else()
    message(FATAL_ERROR "WEFT_CUDA is '${WEFT_CUDA}'; it must be AUTO, ON or OFF")
  endif()
  if(NOT CUDAToolkit_FOUND)
    return()
  endif()
  set(headers ${CUDAToolkit_INCLUDE_DIRS})
  list(GET headers 0 first)
  # The same runtime as CMake links for .cu files: a program must not get both.
  set(runtime CUDA::cudart_static)
  string(TOUPPER "${CMAKE_CUDA_RUNTIME_LIBRARY}" linkage)
  if(linkage STREQUAL "SHARED")
    set(runtime CUDA::cudart)
  endif()
  add_library(weft::cuda INTERFACE IMPORTED GLOBAL)
  target_include_directories(weft::cuda INTERFACE "${first}/cccl")
  target_link_libraries(weft::cuda INTERFACE weft::weft ${runtime})
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    # This CMake does not know that nvcc has C++20.
    target_compile_options(weft::cuda INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>")
  else()
    target_compile_features(weft::cuda INTERFACE cuda_std_20)
  endif()
endfunction()
