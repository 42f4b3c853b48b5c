#include "analysis/judge/rules.hpp"

namespace headroom::causes::register_spills {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::register_spills
