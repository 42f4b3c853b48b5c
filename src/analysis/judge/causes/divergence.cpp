#include "analysis/judge/rules.hpp"

namespace headroom::causes::divergence {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::divergence
