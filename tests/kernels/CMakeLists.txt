add_executable(test-kernels harness.c shapes.c spmv.c values.c entry_ops.c primitives.c limits.c product.c factors.c
                            sor.c vector.c threads.c)
target_include_directories(test-kernels PRIVATE ../support)
target_link_libraries(test-kernels PRIVATE hipmat_core_objects m)

set(quick_subjects spmv-options values entry-ops primitives product factors sor vector threads)
if(HIPMAT_BACKEND STREQUAL "emu")
  target_sources(test-kernels PRIVATE emulator.c)
  hipmat_hip_sources(test-kernels block_order.hip)
  list(APPEND quick_subjects emulator)
endif()

foreach(subject IN LISTS quick_subjects)
  hipmat_add_test(NAME kernels-${subject} LABELS quick COMMAND test-kernels ${subject})
endforeach()
foreach(subject spmv spmv-files limits)
  hipmat_add_test(NAME kernels-${subject} COMMAND test-kernels ${subject})
endforeach()
hipmat_add_test(NAME kernels-spmv-files-full LABELS long TIMEOUT 1800 ENVIRONMENT HIPMAT_TEST_FULL=1
                COMMAND test-kernels spmv-files)
