headroom_library(opencl FOLDERS . USES system tally)
target_include_directories(headroom_opencl SYSTEM PRIVATE ${HEADROOM_OPENCL_INCLUDE})
file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cl)
headroom_embed(headroom_opencl opencl_sources ${kernels})

file(RELATIVE_PATH helpers_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/headroom)
target_compile_definitions(headroom_opencl PRIVATE HEADROOM_HELPER_FOLDER="${helpers_from_command}")
add_subdirectory(simulator)
