#pragma once

// Code that is loaded at run time. Older runtimes cannot do that, so the driver does.

#include <cuda.h>

#include "analysis/model/text.hpp"
#include "headroom/error.hpp"
#include "machine/system/shared_library.hpp"

namespace headroom::cuda {

struct ModuleApi {
  SharedLibrary library{{"libcuda.so.1"}};

// NOLINTNEXTLINE(bugprone-macro-parentheses): name is a declarator.
#define HEADROOM_CU_CALL(name) decltype(&::cu##name) name = library.find<decltype(::cu##name)>("cu" #name)
  HEADROOM_CU_CALL(FuncGetAttribute);
  HEADROOM_CU_CALL(FuncSetAttribute);
  HEADROOM_CU_CALL(GetErrorString);
  HEADROOM_CU_CALL(LaunchKernel);
  HEADROOM_CU_CALL(ModuleGetFunction);
  HEADROOM_CU_CALL(ModuleGetGlobal_v2);
  HEADROOM_CU_CALL(ModuleLoadData);
  HEADROOM_CU_CALL(ModuleLoadDataEx);
  HEADROOM_CU_CALL(ModuleUnload);
#undef HEADROOM_CU_CALL

  void check(CUresult status, const char* action) const {
    if (status == CUDA_SUCCESS) return;
    const char* meaning = nullptr;
    GetErrorString(status, &meaning);
    throw DeviceError(
        fmt::format("CUDA failed to {}: {}", action, meaning != nullptr ? meaning : "unknown error"));
  }
};

}  // namespace headroom::cuda
