headroom_library(system FOLDERS system USES analysis LINKS Threads::Threads ZLIB::ZLIB SQLite::SQLite3 ${CMAKE_DL_LIBS})
headroom_optimise(headroom_system 1)
target_compile_definitions(headroom_system PRIVATE HEADROOM_VERSION="${PROJECT_VERSION}")

headroom_library(source FOLDERS source USES system)

foreach(folder backends/tally backends/cpu backends/cuda backends/opencl collectors)
  add_subdirectory(${folder})
endforeach()
headroom_library(machine FOLDERS backends benchmarks benchmarks/harness kernel USES cpu cuda opencl collectors)
