# One program for each space, run on six ranks; its cases make smaller communicators.
set(sources decompositions.cpp halos.cpp global_reductions.cpp checkpoints.cpp mismatches.cpp)

function(weft_mpi_test space extension options)
  weft_joined(joined ranks.${extension} ${sources})
  add_executable(mpi_${space} "${joined}" main.cpp)
  target_link_libraries(mpi_${space} PRIVATE weft_test_settings weft::mpi weft_linalg weft_tuned)
  set_source_files_properties("${joined}" main.cpp PROPERTIES COMPILE_OPTIONS "${options}")
  add_test(NAME ${space}.mpi COMMAND ${WEFT_MPIEXEC} 6 $<TARGET_FILE:mpi_${space}>)
  set_tests_properties(${space}.mpi PROPERTIES LABELS ${space} TIMEOUT 600 PROCESSORS 6
    SKIP_REGULAR_EXPRESSION "There is no GPU" FAIL_REGULAR_EXPRESSION "test cases: +0 ")
endfunction()

if(WEFT_WITH_CUDA)
  weft_mpi_test(device cu "${device_options}")
  target_link_libraries(mpi_device PRIVATE weft::cuda)
  target_compile_definitions(mpi_device PRIVATE WEFT_TESTS_NEED_GPU)
  add_dependencies(device_tests mpi_device)
endif()
weft_mpi_test(host cpp -O0)
