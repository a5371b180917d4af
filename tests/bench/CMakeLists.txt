if(NOT TARGET hipmat-bench)
  hipmat_skip_test(bench "hipmat-bench is not built" LABELS quick)
  return()
endif()

foreach(name families market)
  add_executable(test_bench_${name} ${name}.c)
  target_link_libraries(test_bench_${name} PRIVATE hipmat_bench_input)
  hipmat_add_test(NAME bench.${name} LABELS quick COMMAND test_bench_${name})
endforeach()

find_program(HIPMAT_PYTHON python3 REQUIRED)
function(hipmat_bench_test name class)
  hipmat_add_test(NAME bench.${name} LABELS ${ARGN}
                  ENVIRONMENT BENCH=$<TARGET_FILE:hipmat-bench> BENCH_COMPLEX=$<BOOL:${HIPMAT_COMPLEX}>
                              BENCH_INDEX64=$<BOOL:${HIPMAT_INDEX64}> BENCH_SINGLE=$<BOOL:${HIPMAT_SINGLE}>
                              BENCH_MPIEXEC=${HIPMAT_MPIEXEC}
                  COMMAND ${HIPMAT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/command_line.py ${class})
endfunction()
hipmat_bench_test(files Files quick)
hipmat_bench_test(spmv Spmv)
hipmat_bench_test(modes Modes)
hipmat_bench_test(public_data PublicData)
# A GPU's runtime and the sanitizer both reserve more memory than the test's limit.
if(HIPMAT_BACKEND STREQUAL emu AND NOT (HIPMAT_SANITIZE OR HIPMAT_PETSC_HAS_CUDA OR HIPMAT_PETSC_HAS_HIP))
  hipmat_bench_test(host_memory HostMemory)
endif()

# A sanitizer's runtime must be the first library, so nothing can be preloaded there.
if(NOT HIPMAT_SANITIZE)
  add_library(wrong-product MODULE wrong_product.c)
  target_link_libraries(wrong-product PRIVATE hipmat_petsc hipmat_config ${CMAKE_DL_LIBS})
  hipmat_add_test(NAME bench.new_card
                  ENVIRONMENT BENCH=$<TARGET_FILE:hipmat-bench> BENCH_COMPLEX= BENCH_INDEX64= BENCH_SINGLE=
                              WRONG_PRODUCT=$<TARGET_FILE:wrong-product> PYTHONDONTWRITEBYTECODE=1
                  COMMAND ${HIPMAT_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/new_card.py)
endif()
hipmat_add_test(NAME bench.selftest LABELS quick COMMAND hipmat-bench -mode selftest -brief -scale 0.00005)
