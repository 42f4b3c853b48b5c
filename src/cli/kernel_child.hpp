#pragma once

// A user's kernel runs in a child process, which tells its parent what it is doing.

#include "app/kernel.hpp"

namespace headroom {

/// The child's side. It is killed when one launch takes longer than `limit`.
[[noreturn]] void serve_kernel(const KernelRequest& request, Seconds limit);

/// Runs this program with `arguments` and `--child`, which makes it call `serve_kernel`. The child's errors
/// are thrown here, and a crash or a hang becomes a DeviceError that says when it happened. One of several
/// kernels gets an `unknown` verdict that says so instead.
Answer kernel_in_child(const std::vector<std::string>& arguments, Seconds limit);

}  // namespace headroom
