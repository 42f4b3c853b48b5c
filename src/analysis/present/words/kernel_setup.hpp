#pragma once

// The kernel runner's assumptions and obstacles, in sentences.

#include "analysis/model/kernel_setup.hpp"
#include "headroom/verdict.hpp"

namespace headroom {

std::string to_text(setup::Role role);
std::string to_text(const setup::Note& note);
/// The rest of a sentence on the kernel: "writes c[1000], past the end of its 1000 elements".
std::string to_text(const setup::OutputFault& fault);

// Verdicts of `unknown`, with no time.
Verdict worded(const setup::WrongOutput& wrong);
Verdict worded(const setup::Misfit& misfit);
/// For one of several kernels, whose run ended in this error.
Verdict not_run(const std::string& error);

Finding one_past_the_count(const std::string& array);
/// The same launch on the same data gives different output.
Finding varying_output();
/// `fault` is what the kernel does in the first of `shapes`, and not in the `judged` one.
Finding output_follows_shape(const std::vector<std::string>& shapes, const std::string& fault,
                             const std::string& judged);

}  // namespace headroom
