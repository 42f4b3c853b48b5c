#pragma once

// What the names of a kernel's integers say of them.

#include "machine/kernel/plan.hpp"

namespace headroom {

/// The integers that could be a size.
std::vector<Slot*> integers_of(Plan& plan);

/// The expression for one side of the problem.
const char* side_variable(const Plan& plan);

/// Whether its name says that it stays small, as a radius or a number of steps does.
bool sounds_small(const Slot& slot);

/// The integer that sounds most like an element count; null if none does.
Slot* named_count(Plan& plan);

/// Sets the problem's rank, and gives a role to each integer whose name is plain enough.
void name_roles(Plan& plan);

/// Makes a size of the slot. A number that the user gave for it fixes that size, and an expression stays.
void give_size(Plan& plan, Slot& slot, const std::string& variable, setup::Role role);

}  // namespace headroom
