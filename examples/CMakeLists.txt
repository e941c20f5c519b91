# Each example is one source, compiled by nvcc where there is CUDA.
foreach(name heat gray_scott cg cavity ising)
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

# A test that the command after `pattern` prints it.
function(weft_prints space name pattern)
  add_test(NAME ${space}.${name} COMMAND ${ARGN})
  set_tests_properties(${space}.${name} PROPERTIES
    LABELS ${space} PASS_REGULAR_EXPRESSION "${pattern}" SKIP_REGULAR_EXPRESSION "no usable GPU")
endfunction()

function(weft_example_tests space device)
  add_test(NAME ${space}.heat COMMAND heat --device ${device})
  add_test(NAME ${space}.heat_files
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_heat.py"
            $<TARGET_FILE:heat> ${device})
  add_test(NAME ${space}.gray_scott
    COMMAND gray_scott --device ${device} --size 96 --steps 200 --output ${device}.png)
  add_test(NAME ${space}.cavity
    COMMAND "${Python3_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/check_cavity.py"
            $<TARGET_FILE:cavity> ${device})
  set_tests_properties(${space}.heat ${space}.heat_files ${space}.gray_scott ${space}.cavity
    PROPERTIES LABELS ${space} SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "no usable GPU")

  # A tolerance of 1e-8 leaves 10 decimals of the direct solution; all 12 need a smaller one.
  set(cg cg --device ${device} --size)
  weft_prints(${space} cg_64 " 119 iterations, max u = 0.0736280398" ${cg} 64)
  weft_prints(${space} cg_128 " 239 iterations, max u = 0.0736603541" ${cg} 128)
  weft_prints(${space} cg_64_digits "max u = 0.073628039792" ${cg} 64 --tolerance 1e-12)
  weft_prints(${space} cg_128_digits "max u = 0.073660354105" ${cg} 128 --tolerance 1e-12)
  # The residual is exactly 0 in the later iterations of the batch.
  weft_prints(${space} cg_1 " 1 iterations, max u = 0.062500000000" ${cg} 1)

  # The program compares itself with Onsager. Both spaces must also make the very same flips.
  weft_prints(${space} ising "Magnetisation: 0.90994727 [(]Onsager 0.91131938[)]"
    ising --device ${device} --size 64 --sweeps 2000)
  set_tests_properties(${space}.ising PROPERTIES FAIL_REGULAR_EXPRESSION "they differ")
endfunction()

weft_example_tests(host cpu)
if(WEFT_WITH_CUDA)
  weft_example_tests(device gpu)
endif()
