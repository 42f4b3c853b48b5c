headroom_tests(kernel USES machine)
if(HEADROOM_HAS_CUDA)
  target_sources(kernel_tests PRIVATE cuda/compiled_file_test.cpp)
endif()

file(GLOB command_tests CONFIGURE_DEPENDS test_*.py)
headroom_command_tests(${command_tests})
