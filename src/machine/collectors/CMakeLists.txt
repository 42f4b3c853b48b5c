headroom_library(collectors FOLDERS . USES system)

# The collectors lie at the same place relative to the command in the build tree and once installed.
set(collector_folder ${CMAKE_INSTALL_LIBDIR}/headroom)
file(RELATIVE_PATH collectors_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/headroom)
target_compile_definitions(headroom_collectors PRIVATE HEADROOM_COLLECTOR_FOLDER="${collectors_from_command}")

# A collector lives in other people's programs. It brings its own C++ runtime, so that it never displaces
# theirs, and no sanitizer, which must be first in a process. It is always optimised: see `dlsym`.
function(headroom_collector api)
  set(target headroom_trace_${api})
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/injected/exports.map)
  add_library(${target} MODULE)
  headroom_sources(${target} injected injected/${api})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE -O2 -fno-sanitize=all -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                         $<$<BOOL:${HEADROOM_WERROR}>:-Werror>)
  target_link_libraries(${target} PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
  # GNU ld also drops the imports of what it discards, which would otherwise ask for a newer glibc.
  target_link_options(${target} PRIVATE -fuse-ld=bfd -fno-sanitize=all -static-libstdc++ -static-libgcc
                      LINKER:--version-script=${exports},-Bsymbolic,--gc-sections,-z,nodelete)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS ${exports}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${collectors_from_command})
  add_dependencies(headroom_collectors ${target})
  install(TARGETS ${target} LIBRARY DESTINATION ${collector_folder})
endfunction()

headroom_collector(opencl)
target_include_directories(headroom_trace_opencl SYSTEM PRIVATE ${HEADROOM_OPENCL_INCLUDE})

if(HEADROOM_HAS_CUDA)
  get_filename_component(toolkit ${CUDAToolkit_BIN_DIR} DIRECTORY)
  find_path(HEADROOM_CUPTI_INCLUDE cupti.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${toolkit}/extras/CUPTI/include)
  if(HEADROOM_CUPTI_INCLUDE)
    headroom_collector(cuda)
    target_sources(headroom_trace_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src/analysis/ingest/traces/api_calls.cpp)
    headroom_embed(headroom_trace_cuda python_learner ${CMAKE_CURRENT_SOURCE_DIR}/injected/cuda/learner.py)
    target_include_directories(headroom_trace_cuda SYSTEM PRIVATE ${HEADROOM_CUPTI_INCLUDE} ${CUDAToolkit_INCLUDE_DIRS})
    target_compile_definitions(headroom_trace_cuda PRIVATE HEADROOM_CUDA_TOOLKIT="${toolkit}")
  else()
    message(STATUS "No CUPTI headers: `headroom run` will trace OpenCL only")
  endif()
endif()
