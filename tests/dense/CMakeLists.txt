if(HIPMAT_PETSC_HAS_HIP OR (HIPMAT_PETSC_HAS_CUDA AND HIPMAT_BACKEND STREQUAL nvidia))
  return() # the device's dense matrices are then PETSc's own
endif()

add_executable(test-dense-model model.c operations.c)
add_executable(test-dense-cases cases.c)
foreach(program model cases)
  target_include_directories(test-dense-${program} PRIVATE ../support)
  target_link_libraries(test-dense-${program} PRIVATE hipmat m)
endforeach()

hipmat_add_test(NAME dense-model-1 LABELS quick hooks COMMAND test-dense-model -sequences 80)
hipmat_add_test(NAME dense-model-3 RANKS 3 LABELS hooks
                COMMAND test-dense-model -first_sequence 100 -sequences 40 -hipmat_emu_wavefront 32 -hipmat_check)
foreach(ranks 1 2 3)
  hipmat_add_test(NAME dense-model-long-${ranks} RANKS ${ranks} LABELS long TIMEOUT 3000
                  COMMAND test-dense-model -first_sequence ${ranks}0000 -sequences 2000)
endforeach()
foreach(ranks 1 2)
  hipmat_add_test(NAME dense-cases-${ranks} RANKS ${ranks} LABELS hooks COMMAND test-dense-cases)
endforeach()

# The library does not export the emulator's limit on memory, so this links its objects.
if(HIPMAT_BACKEND STREQUAL emu)
  add_executable(test-dense-full-device full_device.c)
  target_include_directories(test-dense-full-device PRIVATE ../support)
  target_compile_definitions(test-dense-full-device PRIVATE WITH_SLEPC=$<TARGET_EXISTS:hipmat_slepc_library>)
  target_link_libraries(test-dense-full-device
                        PRIVATE hipmat_objects hipmat_backend $<TARGET_NAME_IF_EXISTS:hipmat_slepc_library> m)
  hipmat_add_test(NAME dense-full-device RANKS 2 COMMAND test-dense-full-device)
endif()
