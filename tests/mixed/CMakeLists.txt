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
