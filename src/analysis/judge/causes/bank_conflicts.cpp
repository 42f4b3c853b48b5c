#include "analysis/judge/rules.hpp"

namespace headroom::causes::bank_conflicts {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::bank_conflicts
