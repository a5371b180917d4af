hipmat_add_test(NAME scripts.layers COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/layers.py)
hipmat_add_test(NAME scripts.newer_petsc ENVIRONMENT CMAKE=${CMAKE_COMMAND} PETSC_PREFIX=${HIPMAT_PETSC_PREFIX}
                COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/newer_petsc.py)
