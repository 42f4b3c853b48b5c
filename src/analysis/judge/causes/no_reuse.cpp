#include "analysis/judge/rules.hpp"

namespace headroom::causes::no_reuse {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::no_reuse
