find_package(doctest REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
set(skipped 77)

add_library(weft_test_settings INTERFACE)
target_include_directories(weft_test_settings INTERFACE .)
target_link_libraries(weft_test_settings INTERFACE weft::weft weft_strict doctest::doctest)
target_compile_definitions(weft_test_settings INTERFACE
  WEFT_TEST_PYTHON="${Python3_EXECUTABLE}" WEFT_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")

add_library(host_main OBJECT support/main.cpp)
target_link_libraries(host_main PUBLIC weft_test_settings)

# One source serves both spaces. The slowest to compile come first.
set(against_numpy ops/arithmetic.cpp ops/logic.cpp ops/elementary.cpp ops/select.cpp)
set(both_spaces ${against_numpy}
  ops/expressions.cpp eval/properties.cpp array/array.cpp views/views.cpp io/npy.cpp)

function(weft_host_test name)
  add_executable(host_${name} ${ARGN})
  target_link_libraries(host_${name} PRIVATE host_main weft_tuned)
  add_test(NAME host.${name} COMMAND host_${name})
  set_tests_properties(host.${name} PROPERTIES LABELS host)
endfunction()

foreach(source IN LISTS against_numpy)
  cmake_path(GET source STEM name)
  weft_host_test(${name}_every_pair ${source})
  target_compile_definitions(host_${name}_every_pair PRIVATE WEFT_TESTS_EVERY_PAIR)
  target_compile_options(host_${name}_every_pair PRIVATE -O0)
endforeach()

foreach(source IN LISTS both_spaces ITEMS eval/host.cpp plan/plan.cpp simd/vector_math.cpp)
  cmake_path(GET source STEM name)
  weft_host_test(${name} ${source})
endforeach()

# The naive indexer takes minutes without optimisation.
target_compile_options(host_properties PRIVATE -O2)

if(WEFT_WITH_CUDA)
  add_library(device_main OBJECT support/main.cpp)
  target_compile_definitions(device_main PRIVATE WEFT_TESTS_NEED_GPU)
  target_link_libraries(device_main PUBLIC weft_test_settings weft::cuda)
  add_custom_target(device_tests)

  function(weft_device_test name)
    add_executable(device_${name} ${ARGN})
    target_link_libraries(device_${name} PRIVATE device_main)
    add_dependencies(device_tests device_${name})
    add_test(NAME device.${name} COMMAND device_${name})
    set_tests_properties(device.${name} PROPERTIES LABELS device SKIP_RETURN_CODE ${skipped})
  endfunction()

  foreach(source IN LISTS both_spaces)
    cmake_path(GET source STEM name)
    weft_as_cuda(wrapper ${source})
    weft_device_test(${name} ${wrapper})
  endforeach()

  weft_device_test(launches cuda/device.cu)
  # Eigen 3.4 asks for the second flag in device code.
  target_compile_options(device_launches PRIVATE --extended-lambda --expt-relaxed-constexpr)

  add_subdirectory(mixed)

  # CUDA's headers without its library.
  weft_host_test(two_gpus memory/two_gpus.cpp memory/fake_runtime.cpp)
  target_include_directories(host_two_gpus SYSTEM PRIVATE
    $<TARGET_PROPERTY:weft::cuda,INTERFACE_INCLUDE_DIRECTORIES>)
endif()

add_subdirectory(compile_fail)
add_subdirectory(headers)
add_subdirectory(docs)
add_subdirectory(package)
