#pragma once

#include "machine/benchmarks/harness/array_size.hpp"
#include "machine/kernel/plan.hpp"

namespace headroom {

/// All of a launch's buffers together.
Bytes buffer_bytes(const Plan& plan, const Launch& launch);

/// An InputError unless there is at least a byte for each element.
void require_room_for(double elements, const MemoryRoom& room);

/// A number that grows as the launch's time should.
double work_in(const Plan& plan, const Launch& launch);

/// The launches to time, smallest first: the one that the user fixed, or a sweep that ends when a buffer
/// reaches `uncached` or memory runs short. A fixed size that does not fit is an InputError.
std::vector<Launch> launches_to_time(const Plan& plan, const MemoryRoom& room, Bytes uncached);

}  // namespace headroom
