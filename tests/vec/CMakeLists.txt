if(HIPMAT_TEST_PETSC_VECTORS)
  hipmat_skip_test(vec "this PETSc's own device vectors take the place of hipmat's" LABELS quick hooks)
  return()
endif()

add_executable(test-vec model.c device_operations.c host_operations.c scatter_operations.c ghost_operations.c
               array_operations.c)
target_include_directories(test-vec PRIVATE ../support)
target_link_libraries(test-vec PRIVATE hipmat m)

hipmat_add_test(NAME vec-model-1 LABELS quick hooks COMMAND test-vec -sequences 60 -malloc_debug -malloc_dump)
hipmat_add_test(NAME vec-model-2 RANKS 2 LABELS quick hooks COMMAND test-vec -sequences 25 -malloc_debug -malloc_dump)
set_tests_properties(vec-model-1 vec-model-2 PROPERTIES FAIL_REGULAR_EXPRESSION "[0-9]+ bytes")
foreach(ranks 3 4)
  hipmat_add_test(NAME vec-model-${ranks} RANKS ${ranks}
                  COMMAND test-vec -sequences 40 -hipmat_emu_wavefront 32 -hipmat_check)
endforeach()
foreach(ranks 1 2 3 4)
  hipmat_add_test(NAME vec-model-long-${ranks} RANKS ${ranks} LABELS long TIMEOUT 3000
                  COMMAND test-vec -first_sequence ${ranks}0000 -sequences 2500)
endforeach()

add_executable(test-halo halo.c)
target_include_directories(test-halo PRIVATE ../support)
target_link_libraries(test-halo PRIVATE hipmat_objects m)
hipmat_add_test(NAME halo-1 COMMAND test-halo)
hipmat_add_test(NAME halo-3 RANKS 3 LABELS quick COMMAND test-halo)

add_executable(test-vec-measures measures.c)
target_include_directories(test-vec-measures PRIVATE ../support)
target_link_libraries(test-vec-measures PRIVATE hipmat m)
hipmat_add_test(NAME vec-measures-1 LABELS quick COMMAND test-vec-measures)
hipmat_add_test(NAME vec-measures-2 RANKS 2 COMMAND test-vec-measures -hipmat_emu_wavefront 32)

foreach(program cases solvers newton)
  add_executable(test-vec-${program} ${program}.c)
  target_include_directories(test-vec-${program} PRIVATE ../support)
  target_link_libraries(test-vec-${program} PRIVATE hipmat m)
  foreach(ranks 1 3)
    hipmat_add_test(NAME vec-${program}-${ranks} RANKS ${ranks} LABELS hooks
                    COMMAND test-vec-${program} -vec_type hip -hipmat_check)
  endforeach()
endforeach()
hipmat_add_test(NAME vec-solvers-all RANKS 2 COMMAND test-vec-solvers -vec_type hip -hipmat_check -all)

if(HIPMAT_BACKEND STREQUAL "emu")
  add_executable(test-vec-full-device full_device.c device_operations.c)
  target_include_directories(test-vec-full-device PRIVATE ../support)
  target_link_libraries(test-vec-full-device PRIVATE hipmat_objects hipmat_backend m)
  hipmat_add_test(NAME vec-full-device RANKS 3 COMMAND test-vec-full-device)
endif()
