#include "analysis/judge/rules.hpp"

namespace headroom::causes::atomic_contention {

Rules rules() { return Rules(); }

}  // namespace headroom::causes::atomic_contention
