cmake_minimum_required(VERSION 3.25)
project(weft VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Fused NumPy-like array expressions for CPU and GPU")

set(WEFT_CUDA AUTO CACHE STRING "Provide weft::cuda: AUTO (where nvcc is found), ON or OFF")
set_property(CACHE WEFT_CUDA PROPERTY STRINGS AUTO ON OFF)
set(WEFT_MPI AUTO CACHE STRING "Provide weft::mpi: AUTO (where MPI is found), ON or OFF")
set_property(CACHE WEFT_MPI PROPERTY STRINGS AUTO ON OFF)
option(WEFT_BLAS "Let Eigen call an installed BLAS and LAPACK" OFF)
option(WEFT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(WEFT_BUILD_BENCH "Build the benchmarks" OFF)
option(WEFT_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(cmake/weft-dependencies.cmake)

add_library(weft INTERFACE)
add_library(weft::weft ALIAS weft)
target_compile_features(weft INTERFACE cxx_std_20)
target_include_directories(weft INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_SOURCE_DIR}/kernels>"
  "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
target_link_libraries(weft INTERFACE Eigen3::Eigen)
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(weft PROPERTIES SYSTEM ON)
endif()

weft_choose_blas(weft)
weft_add_cuda_target()
weft_add_mpi_target()

if(WEFT_INSTALL)
  include(cmake/install.cmake)
endif()

if(WEFT_BUILD_TESTS OR WEFT_BUILD_EXAMPLES OR WEFT_BUILD_BENCH)
  include(cmake/programs.cmake)
endif()
if(WEFT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFT_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
if(WEFT_BUILD_BENCH)
  add_subdirectory(bench)
endif()
