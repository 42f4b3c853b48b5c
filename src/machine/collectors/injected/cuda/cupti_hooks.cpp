// CUPTI serves one client. While PyTorch's profiler runs for us, it needs only the host's events, so its
// calls to CUPTI do nothing. When the program starts a profiler of its own, we give way to that.

#include "machine/collectors/injected/cuda/hooks.hpp"
#include "machine/collectors/injected/cuda/python_learning.hpp"

namespace headroom::spool {
namespace {

/// Kineto subscribes once, only to see contexts made. If that failed, it would never trace a GPU.
char kinetos_subscription = 0;

bool is_for_learning(const Hook& hook) { return is_learning() && hook.caller_is_in("libtorch"); }

template <class... Arguments>
int unless_learning(const Hook& hook, Arguments... arguments) {
  return is_for_learning(hook) ? 0 : hook.forward(arguments...);
}

template <class... Arguments>
int after_giving_way(const Hook& hook, Arguments... arguments) {
  if (is_for_learning(hook)) return 0;
  give_way();
  return hook.forward(arguments...);
}

int subscribe_client(const Hook& hook, void** subscriber, void* callback, void* data) {
  if (!hook.caller_is_in("libtorch")) return after_giving_way(hook, subscriber, callback, data);
  *subscriber = &kinetos_subscription;
  return 0;
}

}  // namespace

HEADROOM_HOOK(cuptiSubscribe, (void** subscriber, void* callback, void* data),
              subscribe_client(hook, subscriber, callback, data))
HEADROOM_HOOK(cuptiUnsubscribe, (void* subscriber),
              subscriber == &kinetos_subscription ? 0 : hook.forward(subscriber))
HEADROOM_HOOK(cuptiEnableCallback, (unsigned on, void* subscriber, int domain, unsigned id),
              subscriber == &kinetos_subscription ? 0 : hook.forward(on, subscriber, domain, id))
HEADROOM_HOOK(cuptiEnableDomain, (unsigned on, void* subscriber, int domain),
              subscriber == &kinetos_subscription ? 0 : hook.forward(on, subscriber, domain))

HEADROOM_HOOK(cuptiActivityRegisterCallbacks, (void* lend, void* take), after_giving_way(hook, lend, take))
HEADROOM_HOOK(cuptiActivityRegisterTimestampCallback, (void* clock), after_giving_way(hook, clock))

HEADROOM_HOOK(cuptiActivityEnable, (int kind), unless_learning(hook, kind))
HEADROOM_HOOK(cuptiActivityDisable, (int kind), unless_learning(hook, kind))
HEADROOM_HOOK(cuptiActivityFlushAll, (unsigned flags), unless_learning(hook, flags))
HEADROOM_HOOK(cuptiActivityEnableRuntimeApi, (unsigned id, std::uint8_t on), unless_learning(hook, id, on))
HEADROOM_HOOK(cuptiActivityEnableDriverApi, (unsigned id, std::uint8_t on), unless_learning(hook, id, on))
HEADROOM_HOOK(cuptiActivitySetAttribute, (int attribute, void* size, void* value),
              unless_learning(hook, attribute, size, value))

}  // namespace headroom::spool
