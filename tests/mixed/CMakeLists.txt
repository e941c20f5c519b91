# Programs from a .cpp and a .cu file, linked in both orders. Inlining would hide a difference.
weft_optimise(CXX -O0)
weft_optimise(CUDA -O0)

# The objects mixed_`name`. What follows `source` is more to link.
function(weft_half name source)
  add_library(mixed_${name} OBJECT ${source})
  target_link_libraries(mixed_${name} PRIVATE weft_test_settings ${ARGN})
endfunction()

function(weft_both_orders space prefix cpp cu)
  set(objects $<TARGET_OBJECTS:mixed_${cpp}> $<TARGET_OBJECTS:mixed_${cu}>)
  foreach(name ${prefix}cpp_first ${prefix}cu_first)
    weft_test_program(${space} ${name} ${objects})
    target_link_libraries(${space}_${name} PRIVATE weft::cuda)
    weft_test_entry(${space} ${name} ${name})
    set_tests_properties(${space}.${name} PROPERTIES ENVIRONMENT OMP_NUM_THREADS=3)
    list(REVERSE objects)
  endforeach()
endfunction()

weft_half(own own.cpp weft::cuda)
weft_half(compute compute.cu weft::cuda)
weft_both_orders(device "" own compute)

weft_half(linalg linalg.cpp)
weft_both_orders(host linalg_ linalg compute)

weft_half(tuned_linalg linalg.cpp weft_tuned)
weft_half(tuned_compute compute.cu weft::cuda weft_tuned)
target_compile_options(mixed_tuned_compute PRIVATE -fdevice-syntax-only)
weft_both_orders(host tuned_linalg_ tuned_linalg tuned_compute)

# Halves with different flags must not link, and shared libraries of them must not load.
if(OpenMP_CXX_FOUND)
  add_test(NAME misuse.mixed_flags
    COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib -o refused.o
            $<TARGET_OBJECTS:mixed_tuned_linalg> $<TARGET_OBJECTS:mixed_compute>)
  weft_half(unused unused.cpp)
  add_test(NAME host.mixed_unused
    COMMAND "${CMAKE_CXX_COMPILER}" -r -nostdlib -o accepted.o
            $<TARGET_OBJECTS:mixed_tuned_linalg> $<TARGET_OBJECTS:mixed_unused>)
  set_tests_properties(host.mixed_unused PROPERTIES LABELS host)
  add_library(mixed_library SHARED routine.cpp)
  target_link_libraries(mixed_library PRIVATE weft_test_settings weft_tuned)
  target_compile_definitions(mixed_library PRIVATE IS_LIBRARY)
  add_executable(mixed_loader routine.cpp)
  target_link_libraries(mixed_loader PRIVATE weft_test_settings mixed_library)
  add_test(NAME misuse.mixed_libraries COMMAND "${CMAKE_COMMAND}" -E env $<TARGET_FILE:mixed_loader>)
  set_tests_properties(misuse.mixed_flags misuse.mixed_libraries PROPERTIES
    LABELS misuse PASS_REGULAR_EXPRESSION "needs.the.same..?march.and.OpenMP.flags")
endif()
