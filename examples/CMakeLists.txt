# Each example is one source, compiled by nvcc where there is CUDA.
foreach(name heat gray_scott)
  if(WEFT_WITH_CUDA)
    weft_as_cuda(source ${name}.cpp)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE weft::cuda)
  else()
    add_executable(${name} ${name}.cpp)
  endif()
  target_link_libraries(${name} PRIVATE weft::weft weft_strict weft_tuned)
endforeach()

if(NOT WEFT_BUILD_TESTS)
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(weft_example_tests space device)
  add_test(NAME ${space}.heat COMMAND heat --device ${device})
  add_test(NAME ${space}.heat_files
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_heat.py"
            $<TARGET_FILE:heat> ${device})
  add_test(NAME ${space}.gray_scott
    COMMAND gray_scott --device ${device} --size 96 --steps 200 --output ${device}.png)
  set_tests_properties(${space}.heat ${space}.heat_files ${space}.gray_scott PROPERTIES
    LABELS ${space} SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "no usable GPU")
endfunction()

weft_example_tests(host cpu)
if(WEFT_WITH_CUDA)
  weft_example_tests(device gpu)
endif()
