# A program outside the checkout builds against each way of getting weft.
set(settings "-G${CMAKE_GENERATOR}" "-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}"
             "-DEigen3_DIR=${Eigen3_DIR}" "-DWEFT_CUDA=${WEFT_WITH_CUDA}")
if(WEFT_WITH_CUDA)
  list(GET CMAKE_CUDA_ARCHITECTURES 0 architecture)
  list(APPEND settings "-DCMAKE_CUDA_COMPILER=${CMAKE_CUDA_COMPILER}"
                       "-DCMAKE_CUDA_ARCHITECTURES=${architecture}")
endif()

set(routes git)
if(WEFT_INSTALL AND PROJECT_IS_TOP_LEVEL)
  list(APPEND routes installed archive)
endif()
foreach(route IN LISTS routes)
  add_test(NAME package.${route}
    COMMAND "${CMAKE_COMMAND}" -DROUTE=${route} "-DWORK=${CMAKE_CURRENT_BINARY_DIR}/${route}"
            "-DSOURCE=${PROJECT_SOURCE_DIR}" "-DBUILD=${PROJECT_BINARY_DIR}"
            "-DVERSION=${PROJECT_VERSION}" "-DCPACK=${CMAKE_CPACK_COMMAND}"
            "-DWITH_CUDA=${WEFT_WITH_CUDA}" "-DSETTINGS=${settings}"
            -P "${CMAKE_CURRENT_SOURCE_DIR}/check.cmake")
  set_tests_properties(package.${route} PROPERTIES LABELS package)
endforeach()
