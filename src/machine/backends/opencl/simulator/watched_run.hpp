#pragma once

// One launch under Oclgrind, with a plug-in that follows every work item.

// These have no include guards, so this is the only place that names them.
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/Program.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include "machine/backends/opencl/simulator/protocol.hpp"

namespace headroom::simulator {

/// Throws std::runtime_error if Oclgrind cannot run the kernel.
Counted count_run(oclgrind::Context& context, oclgrind::Kernel& kernel, const Run& run);

}  // namespace headroom::simulator
