#include "analysis/judge/rules.hpp"

namespace headroom::causes::narrow_access {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::narrow_access
