#pragma once

#include <cupti.h>

#include <string>
#include <vector>

namespace headroom::spool {

/// CUPTI's functions, from whichever copy of it was found at run time.
struct Cupti {
  void* library = nullptr;
  decltype(&cuptiGetVersion) version = nullptr;
  decltype(&cuptiGetDeviceId) device_id = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiUnsubscribe) unsubscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiGetCallbackName) callback_name = nullptr;
  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiGetTimestamp) timestamp = nullptr;
  decltype(&cuptiGetStreamIdEx) stream_id = nullptr;
  decltype(&cuptiSetThreadIdType) set_thread_id_type = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable = nullptr;
  decltype(&cuptiActivityDisable) disable = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
  decltype(&cuptiActivityConfigureUnifiedMemoryCounter) configure_migrations = nullptr;
  // Older releases lack these.
  CUptiResult (*enable_runtime_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  CUptiResult (*enable_driver_call)(CUpti_CallbackId, std::uint8_t) = nullptr;
  int (*attach_nvtx)(void*) = nullptr;

  /// Whether the library loads and has all that is needed.
  bool open(const std::string& path);
  std::string describe(CUptiResult result) const;
};

/// Opens the copy that is likeliest to suit this program and works. Gives the reason if there is none.
std::string subscribe_to_cupti(Cupti& cupti, CUpti_SubscriberHandle& subscriber, CUpti_CallbackFunc callback,
                               void* data);

}  // namespace headroom::spool
