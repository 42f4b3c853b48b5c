#include "machine/collectors/injected/cuda/counter_bursts.hpp"

#include <cstdlib>
#include <utility>

#include "machine/collectors/injected/host_process.hpp"

namespace headroom::spool {
namespace {

constexpr Nanos millisecond = 1'000'000;
constexpr Nanos regular_burst = 20 * millisecond;
/// New kernels come in crowds, and no burst can start until the last is decoded. So a burst for one goes on
/// for this long after its launch, and while the device is at work.
constexpr Nanos novel_burst = 40 * millisecond;
constexpr Nanos longest_burst = samples_held * sample_interval - 10 * millisecond;
constexpr Nanos most_on_novel = 600 * millisecond;
/// An hour then has about 160 bursts.
constexpr Nanos first_pause = 80 * millisecond;
constexpr double pause_growth = 1.05;

}  // namespace

void CounterBursts::open(std::uint32_t device) {
  std::call_once(opened_, [&] {
    const Nanos start = now();
    std::unique_lock<std::mutex> lock(mutex_);
    if (finishing_) return;
    phase_ = Phase::opening;
    device_ = device;
    thread_ = start_thread([this] { run(); });
    changed_.wait_for(lock, std::chrono::seconds(2), [this] { return phase_ != Phase::opening; });
    writer_.write(timed_record(Kind::span, SpanKind::tracing, start, now(), thread_id()));
  });
}

void CounterBursts::on_launch(bool novel) {
  idle_ = false;
  launched_ = true;
  if (!novel) return;
  std::unique_lock<std::mutex> lock(mutex_);
  if (spent_on_novel_ > most_on_novel) return;
  const Nanos start = novel_at_ = now();
  if (phase_ != Phase::waiting) return;
  changed_.notify_all();
  changed_.wait_for(lock, std::chrono::milliseconds(3), [this] { return phase_ != Phase::waiting; });
  writer_.write(timed_record(Kind::span, SpanKind::tracing, start, now(), thread_id()));
}

void CounterBursts::finish() {
  if (!writer_.in_own_process()) return;
  std::unique_lock<std::mutex> lock(mutex_);
  finishing_ = true;
  changed_.notify_all();
  lock.unlock();
  std::call_once(joined_, [this] {
    if (thread_.joinable()) thread_.join();
  });
}

void CounterBursts::burst(PmSampling& sampling, std::unique_lock<std::mutex>& lock, Nanos least) {
  const Nanos start = now();
  lock.unlock();
  sampling.start();
  lock.lock();
  phase_ = Phase::sampling;
  changed_.notify_all();
  const auto goes_on = [&](Nanos time) {
    if (finishing_ || time - start > longest_burst) return false;
    return time - start < least || (novel_at_ != 0 && (!idle_ || time - novel_at_ < novel_burst));
  };
  while (goes_on(now())) changed_.wait_for(lock, std::chrono::milliseconds(1));
  if (novel_at_ != 0) spent_on_novel_ += now() - start;
  novel_at_ = 0;
  launched_ = false;
  phase_ = Phase::decoding;
  lock.unlock();
  sampling.stop();
  decode(sampling);
  lock.lock();
}

void CounterBursts::decode(PmSampling& sampling) {
  sampling.decode([&](std::uint64_t start, std::uint64_t end, const CounterValues& values) {
    // CUPTI makes some of its objects on first use.
    if (!std::exchange(has_decoded_, true)) finish_before_cupti();
    Record record = timed_record(Kind::sample, 0, records_.host_time(start), records_.host_time(end), 0);
    record.device = device_;
    writer_.write(record, bytes_in(values));
  });
}

/// Exit handlers run from the latest, so this one runs while all that CUPTI has made so far still exists.
void CounterBursts::finish_before_cupti() {
  ::on_exit([](int /*status*/, void* self) { static_cast<CounterBursts*>(self)->finish(); }, this);
}

void CounterBursts::run() {
  std::unique_lock<std::mutex> lock(mutex_, std::defer_lock);
  try {
    const std::unique_ptr<PmSampling> sampling = open_pm_sampling(cupti_, device_);
    finish_before_cupti();
    Nanos pause = first_pause;
    Nanos last_regular = now();
    lock.lock();
    while (!finishing_) {
      const bool at_work = launched_ || !idle_ || blind_;
      const bool due = at_work && now() - last_regular > pause;
      if ((novel_at_ != 0 || due) && writer_.in_window(now())) {
        burst(*sampling, lock, due ? regular_burst : 0);
        if (due) last_regular = now();
        if (due) pause = static_cast<Nanos>(static_cast<double>(pause) * pause_growth);
      } else {
        phase_ = Phase::waiting;
        changed_.notify_all();
        changed_.wait_for(lock, std::chrono::milliseconds(10));
      }
    }
  } catch (const std::exception& error) {
    writer_.say(Kind::no_counters, error.what());
  }
  if (!lock.owns_lock()) lock.lock();
  phase_ = Phase::absent;
  changed_.notify_all();
}

}  // namespace headroom::spool
