cuberef_test(capi cuberef::c)

add_test(NAME CApi.ExportsNothingElse
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:cuberef_c>
                 -DHEADER=${PROJECT_SOURCE_DIR}/include/cuberef/cuberef.h -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
