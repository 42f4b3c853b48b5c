# The program that counts OpenCL kernels. It needs Oclgrind 21.10 or later, and the headers of the very LLVM that
# Oclgrind was built with.
option(HEADROOM_OCLGRIND "Count OpenCL kernels with Oclgrind, if it is installed" ON)
if(NOT HEADROOM_OCLGRIND)
  return()
endif()

find_library(HEADROOM_OCLGRIND_LIBRARY oclgrind)
find_path(HEADROOM_OCLGRIND_INCLUDE oclgrind/Program.h)
if(HEADROOM_OCLGRIND_LIBRARY AND HEADROOM_OCLGRIND_INCLUDE AND NOT CMAKE_CROSSCOMPILING)
  file(STRINGS ${HEADROOM_OCLGRIND_INCLUDE}/oclgrind/Program.h recent REGEX "enum BuildType")
  file(STRINGS ${HEADROOM_OCLGRIND_LIBRARY} llvm_name REGEX "^libLLVM[-.].*[0-9]" LIMIT_COUNT 1)
  if(recent AND llvm_name MATCHES "[0-9]+")
    set(llvm ${CMAKE_MATCH_0})
    find_path(HEADROOM_LLVM_INCLUDE llvm/IR/Instructions.h PATHS /usr/lib/llvm-${llvm}/include
              /usr/lib/llvm${llvm}/include /usr/lib64/llvm${llvm}/include NO_DEFAULT_PATH)
    find_library(HEADROOM_LLVM_LIBRARY ${llvm_name} HINTS ${HEADROOM_LLVM_INCLUDE}/../lib)
  endif()
endif()
if(NOT HEADROOM_LLVM_INCLUDE OR NOT HEADROOM_LLVM_LIBRARY)
  message(STATUS "No Oclgrind with its LLVM's headers: `headroom kernel` will use trial runs on OpenCL")
  return()
endif()

add_executable(headroom_oclgrind)
headroom_sources(headroom_oclgrind .)
target_include_directories(headroom_oclgrind PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_include_directories(headroom_oclgrind SYSTEM PRIVATE ${HEADROOM_OCLGRIND_INCLUDE} ${HEADROOM_LLVM_INCLUDE}
                           ${HEADROOM_OPENCL_INCLUDE})
# Oclgrind has no type information for its classes, and LLVM's headers are not for a later C++.
set_target_properties(headroom_oclgrind PROPERTIES CXX_STANDARD 17 OUTPUT_NAME headroom-oclgrind
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${helpers_from_command})
target_compile_options(headroom_oclgrind PRIVATE -O2 -fno-rtti -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                       $<$<BOOL:${HEADROOM_WERROR}>:-Werror>)
target_link_libraries(headroom_oclgrind PRIVATE ${HEADROOM_OCLGRIND_LIBRARY} ${HEADROOM_LLVM_LIBRARY})
add_dependencies(headroom_opencl headroom_oclgrind)
install(TARGETS headroom_oclgrind RUNTIME DESTINATION ${CMAKE_INSTALL_LIBDIR}/headroom)
