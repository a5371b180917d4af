if(HIPMAT_SANITIZE)
  return() # a user's program would need the sanitizer's runtime
endif()
foreach(case Loading Linking Contents FetchContent)
  string(TOLOWER ${case} name)
  hipmat_add_test(NAME install.${name} TIMEOUT 900
                  ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} BACKEND=${HIPMAT_BACKEND} PETSC_PREFIX=${HIPMAT_PETSC_PREFIX}
                              CMAKE=${CMAKE_COMMAND} POISSON=$<TARGET_FILE:poisson>
                  COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/routes.py ${case})
endforeach()
# All of them write the build folder's install_manifest.txt.
set_tests_properties(install.loading install.linking install.contents PROPERTIES RESOURCE_LOCK install)

set(flags -Wl,--allow-shlib-undefined ${HIPMAT_PETSC_LIBRARIES} -lm -Wl,-rpath,${HIPMAT_PETSC_PREFIX}/lib)
list(TRANSFORM HIPMAT_PETSC_INCLUDES PREPEND -I OUTPUT_VARIABLE includes)
if(HIPMAT_PETSC_HAS_HIP)
  list(APPEND flags -D__HIP_PLATFORM_AMD__)
endif()
string(JOIN " " flags ${includes} ${flags})
hipmat_add_test(NAME install.released
                ENVIRONMENT LIBRARY=$<TARGET_FILE:hipmat> CC=${CMAKE_C_COMPILER} "PETSC_FLAGS=${flags}"
                COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/released.py)

add_executable(test-other-petsc other_petsc_with_gpu.c)
target_link_libraries(test-other-petsc PRIVATE hipmat_petsc)
set_target_properties(test-other-petsc PROPERTIES ENABLE_EXPORTS ON)
hipmat_add_test(NAME install.other_gpu_support LABELS quick COMMAND test-other-petsc -dll_append $<TARGET_FILE:hipmat>)
set_tests_properties(install.other_gpu_support PROPERTIES PASS_REGULAR_EXPRESSION "built for .*with hip.*Rebuild")

set(solve poisson -n 4 -dll_append $<TARGET_FILE:hipmat> -mat_type sellhip -vec_type hip)
if(HIPMAT_BACKEND STREQUAL emu)
  hipmat_add_test(NAME install.emulator_says_so RANKS 2 COMMAND ${solve})
  set_tests_properties(install.emulator_says_so PROPERTIES PASS_REGULAR_EXPRESSION "emulates a GPU"
                       FAIL_REGULAR_EXPRESSION "emulates.*emulates;PETSC ERROR")
elseif(HIPMAT_BACKEND STREQUAL amd AND NOT HIPMAT_PETSC_HAS_HIP)
  add_library(other-card MODULE other_card.c)
  target_link_libraries(other-card PRIVATE hipmat_backend)
  hipmat_add_test(NAME install.other_card ENVIRONMENT LD_PRELOAD=$<TARGET_FILE:other-card> COMMAND ${solve})
  set_tests_properties(install.other_card PROPERTIES
                       PASS_REGULAR_EXPRESSION "This GPU is a gfx803, but hipmat was built for gfx")
endif()
