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
