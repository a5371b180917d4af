# Each example checks its own answer. As a test it must also show, by a counter, that the device did the work.
function(example_test name counter)
  hipmat_add_test(NAME example.${name} ${ARGN} -hipmat_view)
  set_tests_properties(example.${name} PROPERTIES PASS_REGULAR_EXPRESSION "error: .*${counter}: [1-9]"
                       FAIL_REGULAR_EXPRESSION "PETSC ERROR;too large;Sanitizer;runtime error;] *[0-9]+ bytes")
endfunction()
set(on_device -dll_append $<TARGET_FILE:hipmat> -mat_type sellhip -vec_type hip)

add_executable(poisson poisson.c)
target_link_libraries(poisson PRIVATE hipmat_petsc)
add_dependencies(poisson hipmat)
example_test(c "device MatMult calls" LABELS quick COMMAND poisson -n 8 ${on_device})

add_executable(assemble)
hipmat_hip_sources(assemble assemble.hip)
# The emulator is private to the library, so a program with kernels of its own links the objects instead.
target_link_libraries(assemble PRIVATE $<IF:$<STREQUAL:${HIPMAT_BACKEND},emu>,hipmat_objects,hipmat>)
example_test(assemble "device COO assemblies" LABELS quick COMMAND assemble)
example_test(assemble_parallel "device COO assemblies" RANKS 3 COMMAND assemble -mat_type sellhip)

if(TARGET hipmat_slepc_library) # tests/slepc runs it
  add_executable(eigenvalues eigenvalues.c)
  target_link_libraries(eigenvalues PRIVATE hipmat_slepc_library)
  add_dependencies(eigenvalues hipmat)
endif()

if(HIPMAT_SANITIZE)
  return() # the sanitizer's runtime has to be the first library in the process
endif()

# PETSc's Fortran modules suit only the compiler that made them, and a petsc4py only the PETSc that it was built for.
petsc_variable(fortran FC)
list(POP_FRONT fortran fortran_name)
find_program(HIPMAT_FORTRAN NAMES ${fortran_name} HINTS ${HIPMAT_PETSC_PREFIX}/bin)
list(TRANSFORM HIPMAT_PETSC_INCLUDES PREPEND -I OUTPUT_VARIABLE flags)
petsc_variable(petsc_flags FC_FLAGS)
list(FILTER petsc_flags INCLUDE REGEX "line-length") # PETSc's macros expand to long lines
list(APPEND flags ${petsc_flags})
file(CONFIGURE OUTPUT probe.F90 CONTENT "use petscksp\nend\n")
execute_process(COMMAND ${HIPMAT_FORTRAN} ${flags} -c probe.F90 WORKING_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}
                RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
if(failed)
  hipmat_skip_test(example.fortran "no Fortran compiler can use this PETSc")
else()
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/solve-fortran)
  add_custom_command(OUTPUT ${program} DEPENDS solve.F90 VERBATIM
                     COMMAND ${HIPMAT_FORTRAN} ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/solve.F90 -o ${program}
                             ${HIPMAT_PETSC_LIBRARIES} -Wl,-rpath,${HIPMAT_PETSC_PREFIX}/lib)
  add_custom_target(fortran_example ALL DEPENDS ${program})
  example_test(fortran "device MatMult calls" COMMAND ${program} ${on_device})
endif()

set(petsc4py_environment PETSC_DIR=${HIPMAT_PETSC_PREFIX} PETSC_ARCH=)
function(imports_our_petsc result python)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env ${petsc4py_environment} ${python} -c
                  "import os, petsc4py\nassert os.path.samefile(os.path.join(*map(petsc4py.get_config().get, \
                  ('PETSC_DIR', 'PETSC_ARCH'))), '${HIPMAT_PETSC_PREFIX}')"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()
find_program(HIPMAT_PETSC4PY_PYTHON python3 HINTS ${HIPMAT_PETSC_PREFIX}/bin VALIDATOR imports_our_petsc)
if(HIPMAT_PETSC4PY_PYTHON)
  example_test(python "device MatMult calls" ENVIRONMENT ${petsc4py_environment}
               COMMAND ${HIPMAT_PETSC4PY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/solve.py ${on_device})
else()
  hipmat_skip_test(example.python "this PETSc has no petsc4py")
endif()

# The recipes need packages that nothing else does, so they have the label `long`, and a stage of their own in CI.
function(recipe_test name modules options)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env ${petsc4py_environment} ${HIPMAT_PETSC4PY_PYTHON} -c
                  "import importlib.util as u\nassert all(map(u.find_spec, '${modules}'.split()))"
                  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
  if(failed OR HIPMAT_COMPLEX OR HIPMAT_SINGLE OR HIPMAT_TEST_PETSC_VECTORS)
    hipmat_skip_test(recipe.${name} "this needs ${modules}, for a real, double PETSc without a GPU"
                     LABELS long recipes)
    return()
  endif()
  foreach(ranks 1 2)
    hipmat_add_test(NAME recipe.${name}.${ranks} RANKS ${ranks} LABELS long recipes
                    ENVIRONMENT ${petsc4py_environment} XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
                                "PETSC_OPTIONS=-dll_append $<TARGET_FILE:hipmat> ${options} -hipmat_view"
                    COMMAND ${HIPMAT_PETSC4PY_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(recipe.${name}.${ranks} PROPERTIES FAIL_REGULAR_EXPRESSION "PETSC ERROR;too large;Traceback"
                         PASS_REGULAR_EXPRESSION "error: .*MatMult calls: [1-9].*vectors moved per iteration: 0[.]0")
  endforeach()
endfunction()
recipe_test(fenicsx dolfinx "-mat_type sellhip")
recipe_test(from_scipy "petsc4py scipy" "-hipmat_convert sellhip")
recipe_test(nest_and_shell petsc4py "-mat_type sellhip -vec_type hip")
