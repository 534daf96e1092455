find_package(LLVM CONFIG HINTS /usr/lib/llvm-22)
if(NOT LLVM_FOUND OR LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "The JIT needs LLVM 19 to 22. Install one and name it with -DLLVM_DIR, or configure with -DCUBEREF_JIT=OFF.")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "absent\\.cpp$")
file(GLOB deciding CONFIGURE_DEPENDS *pp ../passes/*pp ../ir/*pp ../engine/*pp ../../include/cuberef/ops.*)
add_custom_command(OUTPUT source_digest.cc DEPENDS ${deciding} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${deciding}" -DOUTPUT=source_digest.cc
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/source_digest.cmake)
add_library(cuberef_jit OBJECT ${sources} source_digest.cc)
target_include_directories(cuberef_jit PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(cuberef_jit SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
if(LLVM_VERSION_MAJOR EQUAL 19)
  # Its headers include <ciso646>, which warns of itself.
  target_compile_options(cuberef_jit PRIVATE -Wno-cpp)
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(cuberef_jit PRIVATE -fno-rtti)
endif()

target_sources(cuberef PRIVATE $<TARGET_OBJECTS:cuberef_jit>)
# Static, so that its symbols, options and error handlers are not the host's.
llvm_map_components_to_libnames(llvm_libraries orcjit passes nativecodegen)
target_link_libraries(cuberef PRIVATE ${llvm_libraries})
# In an LLVM that newer binutils assembled, ld 2.40 would "relax" a push of an address into a call to it.
target_link_options(cuberef PRIVATE LINKER:--no-relax)
