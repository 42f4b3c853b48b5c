#include "machine/kernel/rig.hpp"

#include <algorithm>

namespace headroom {

Rig::Rig(const Stage& stage, const Plan& plan, const std::vector<double>& elements)
    : stage_(stage), plan_(plan) {
  for (std::size_t index = 0; index < plan.slots.size(); ++index) {
    const Slot& slot = plan.slots[index];
    if (!slot.is_buffer()) continue;
    const std::size_t bytes = static_cast<std::size_t>(elements[index]) * type(index).bytes;
    buffers_.push_back(index);
    arrays_.emplace(index, Array{{slot.parameter, slot.fill, static_cast<std::uint32_t>(index + 1)},
                                 stage.device.allocate({bytes + 2 * guard_bytes})});
  }
}

// A fill may still be writing to the buffers.
Rig::~Rig() {
  try {
    stage_.queue.wait();
  } catch (const DeviceError&) {
    // Whatever broke the device has been reported already.
  }
}

Lanes Rig::with_guards(std::size_t slot, double elements) const {
  const auto checked = static_cast<std::int64_t>(checked_bytes / type(slot).lane_bytes);
  return {-checked, static_cast<std::int64_t>(elements) * type(slot).lanes() + checked};
}

Span Rig::place(std::size_t slot, std::int64_t lane) const {
  return {arrays_.at(slot).memory.get(), guard_bytes + lane * type(slot).lane_bytes};
}

Image Rig::initial(std::size_t slot, Lanes lanes, bool altered) const {
  return arrays_.at(slot).contents.image(lanes, altered, elements_);
}

Image Rig::pattern(std::size_t slot) const {
  return initial(slot, {0, arrays_.at(slot).contents.repeats() ? Contents::period : elements_});
}

void Rig::fill(std::size_t slot, Lanes lanes, bool altered) {
  if (lanes.count() <= 0) return;
  // Data that repeat are sent once, and doubled on the device.
  std::int64_t done =
      arrays_.at(slot).contents.repeats() ? std::min(lanes.count(), 2 * Contents::period) : lanes.count();
  const Image start = initial(slot, {lanes.first, lanes.first + done}, altered);
  stage_.queue.write(place(slot, lanes.first), start.data(), start.size());
  for (; done < lanes.count(); done *= 2) {
    stage_.queue.copy(place(slot, lanes.first + done), place(slot, lanes.first),
                      std::min(done, lanes.count() - done) * type(slot).lane_bytes);
  }
}

Image Rig::read(std::size_t slot, Lanes lanes) {
  Image image(lanes.count() * type(slot).lane_bytes);
  if (!image.empty()) stage_.queue.read(image.data(), place(slot, lanes.first), image.size());
  return image;
}

void Rig::begin(const std::string& step) {
  step_ = step;
  stage_.watch.on_step(step_, false);
}

std::vector<Argument> Rig::arguments(const Launch& launch) const {
  std::vector<Argument> arguments(plan_.slots.size());
  for (std::size_t slot = 0; slot < arguments.size(); ++slot) {
    const Passing passing = plan_.slots[slot].parameter.passing;
    Argument& argument = arguments[slot];
    if (passing == Passing::buffer) {
      argument.buffer = place(slot, 0);
    } else if (passing == Passing::local_memory) {
      argument.local_bytes = static_cast<std::size_t>(launch.values[slot]) * type(slot).bytes;
    } else {
      argument.value.resize(type(slot).bytes);
      for (int lane = 0; lane < type(slot).lanes(); ++lane)
        set_lane(type(slot), argument.value, lane, launch.values[slot]);
    }
  }
  return arguments;
}

Work Rig::bind(const Launch& launch) {
  return stage_.kernel.bind(stage_.queue, arguments(launch), launch.shape);
}

void Rig::run(const Work& bound) {
  still_alive();
  bound();
  stage_.queue.wait();
  stage_.watch.on_step(step_, false);
}

}  // namespace headroom
