# It needs no toolkit, so it is tested and fuzzed in every build.
headroom_library(ptx FOLDERS ptx USES analysis tally)
# It reads millions of records, in any kind of build.
target_compile_options(headroom_ptx PRIVATE -O2)

if(HEADROOM_HAS_CUDA)
  headroom_library(cuda FOLDERS . USES source ptx LINKS CUDA::cudart_static)
  file(GLOB kernels CONFIGURE_DEPENDS *.cu)
  target_sources(headroom_cuda PRIVATE ${kernels})
else()
  headroom_library(cuda FOLDERS absent USES source ptx)
endif()
