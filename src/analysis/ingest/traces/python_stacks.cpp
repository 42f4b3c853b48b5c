#include "analysis/ingest/traces/python_stacks.hpp"

#include "analysis/model/number.hpp"
#include "analysis/model/text.hpp"

namespace headroom {
namespace {

// PyTorch cuts the folders of `sys.path` from a file's name, so only its first part tells whose it is.
constexpr std::string_view runtime_modules =
    " _collections_abc _weakrefset abc argparse ast asyncio bdb codecs collections concurrent contextlib "
    "copy copyreg"
    " cProfile ctypes dataclasses dis encodings enum fnmatch functools functorch genericpath gzip importlib "
    "inspect"
    " json linecache logging multiprocessing os pathlib pickle posixpath queue random re runpy selectors "
    "shutil"
    " signal socket subprocess tempfile threading timeit tokenize traceback types typing typing_extensions "
    "unittest"
    " uuid warnings weakref torch triton sympy tqdm numpy IPython ipykernel ipykernel_launcher tornado "
    "traitlets"
    " debugpy _pytest pytest pluggy click typer fire absl hydra wrapt decorator ";
constexpr std::string_view known_packages =
    " accelerate aiter albumentations apex bitsandbytes colossalai composer cupy cv2 datasets deepspeed "
    "detectron2"
    " dgl diffusers einops fairscale fairseq fastai fbgemm_gpu flash_attn flashinfer huggingface_hub ignite "
    "keras"
    " kornia liger_kernel lightning lightning_fabric megatron mmcv mmdet mmengine monai nemo open_clip "
    "optimum"
    " pandas peft PIL pytorch_lightning ray scipy sentence_transformers sgl_kernel sglang sklearn "
    "tensorrt_llm timm"
    " tokenizers torch_geometric torchao torchaudio torchmetrics torchrec torchtune torchvision "
    "transformer_engine"
    " transformers trl ultralytics unsloth vllm wandb xformers ";

/// Of the UTF-8 character at the front, or 0 if it is broken or a control character.
std::size_t character_length(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0;
  };
  const int lead = byte(0);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const int lowest = lead == 0xc2 || lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const int highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (byte(1) < lowest || byte(1) > highest) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  for (std::size_t at = 2; at < length; ++at) {
    if ((byte(at) & 0xc0) != 0x80) return 0;
  }
  return length;
}

}  // namespace

std::string printable_name(std::string_view name) {
  constexpr std::size_t longest_name = 16384;
  std::string shown;
  shown.reserve(std::min(name.size(), longest_name));
  while (!name.empty() && shown.size() < longest_name) {
    std::size_t length = 0;
    for (const char* letter = name.data();
         length < name.size() && length < longest_name && letter[length] >= ' ' && letter[length] <= '~';)
      ++length;
    if (length == 0) length = character_length(name);
    shown += length == 0 ? "?" : name.substr(0, length);
    name.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

PythonStacks::Owner PythonStacks::owner_of(std::string_view file) {
  // A notebook's cell is the only file in angle brackets that a user wrote.
  if (starts_with(file, "<")) return starts_with(file, "<ipython") ? Owner::user : Owner::runtime;
  if (contains(file, "torchinductor_")) return Owner::runtime;
  constexpr std::string_view packages = "-packages/";
  const std::size_t installed = file.rfind(packages);
  if (installed != std::string_view::npos) {
    file.remove_prefix(installed + packages.size());
  } else if (contains(file, "/lib/python3") || contains(file, "/torch/") ||
             contains(file, "/python/triton/")) {
    return Owner::runtime;
  }
  const std::string first = fmt::format(" {} ", file.substr(0, file.find_first_of("/.")));
  if (contains(runtime_modules, first)) return Owner::runtime;
  return installed != std::string_view::npos || contains(known_packages, first) ? Owner::package
                                                                                : Owner::user;
}

std::uint32_t PythonStacks::place_named(std::string_view name) {
  const auto [entry, added] =
      places_by_name_.try_emplace(key_.assign(name), static_cast<std::uint32_t>(places_.size()));
  if (!added) return entry->second;
  Place& place = places_.emplace_back();
  constexpr std::string_view module = "nn.Module: ";
  const std::size_t close = name.rfind("): ");
  const std::size_t open = name.rfind('(', close);
  if (starts_with(name, module)) {
    place.owner = Owner::module;
    place.source.module = printable_name(name.substr(module.size()));
  } else if (close != std::string_view::npos && open != std::string_view::npos) {
    const double line = number_value(name.substr(open + 1, close - open - 1)).value_or(0);
    place.source = {printable_name(name.substr(0, open)), static_cast<int>(std::min(line, 1e9)),
                    printable_name(name.substr(close + 3))};
    std::replace(place.source.file.begin(), place.source.file.end(), '\\', '/');
    place.owner = owner_of(place.source.file);
    place.source.own = place.owner == Owner::user;
  }
  return entry->second;
}

std::uint32_t PythonStacks::source_of(std::uint32_t place, std::uint32_t module, bool function_start) {
  if (place == no_index) return no_index;
  const auto [entry, added] =
      sources_by_places_.try_emplace({place, module}, static_cast<std::uint32_t>(sources_.size()));
  if (added) {
    TracedSource& source = sources_.emplace_back(places_[place].source);
    if (module != no_index) source.module = places_[module].source.module;
    source.function_start = function_start;
  }
  return entry->second;
}

void PythonStacks::add_frame(Nanos start, Nanos end, std::uint32_t thread, std::string_view name) {
  // A built-in's name holds an address, so there is no end to them.
  if (starts_with(name, "<built-in") || starts_with(name, "torch/")) return;
  const std::uint32_t place = place_named(name);
  if (places_[place].owner == Owner::runtime) return;
  if (thread >= threads_.size()) threads_.resize(thread + 1);
  threads_[thread].frames.push_back({start, end, place});
}

std::uint32_t PythonStacks::source_of_stack(std::string_view stack) {
  std::uint32_t best = no_index;
  Owner best_owner = Owner::module;
  while (!stack.empty() && best_owner != Owner::user) {
    const std::size_t length = std::min(stack.find(';'), stack.size());
    const std::uint32_t place = place_named(stack.substr(0, length));
    stack.remove_prefix(std::min(length + 1, stack.size()));
    if (places_[place].owner <= best_owner) continue;
    best = place;
    best_owner = places_[place].owner;
  }
  return source_of(best, no_index, false);
}

void PythonStacks::count_from(Nanos origin) {
  const auto earlier = [](const Frame& a, const Frame& b) {
    return a.start != b.start ? a.start < b.start : a.end > b.end;
  };
  for (Thread& thread : threads_) {
    for (Frame& frame : thread.frames) {
      frame.start -= origin;
      frame.end -= origin;
    }
    if (!std::is_sorted(thread.frames.begin(), thread.frames.end(), earlier))
      std::stable_sort(thread.frames.begin(), thread.frames.end(), earlier);
  }
}

void PythonStacks::rewind() {
  for (Thread& thread : threads_) {
    thread.next = 0;
    thread.open.clear();
  }
}

std::uint32_t PythonStacks::source_at(std::uint32_t thread, Nanos time) {
  if (thread >= threads_.size()) return no_index;
  Thread& stack = threads_[thread];
  const auto close_until = [&](Nanos moment) {
    while (!stack.open.empty() && stack.open.back().end <= moment) stack.open.pop_back();
  };
  for (; stack.next < stack.frames.size() && stack.frames[stack.next].start <= time; ++stack.next) {
    const Frame& frame = stack.frames[stack.next];
    close_until(frame.start);
    OpenFrame opened = stack.open.empty() ? OpenFrame{} : stack.open.back();
    opened.end = frame.end;
    const Owner owner = places_[frame.place].owner;
    if (owner == Owner::module) {
      opened.module = frame.place;
    } else if (opened.place == no_index || owner >= places_[opened.place].owner) {
      opened.place = frame.place;
    }
    stack.open.push_back(opened);
  }
  close_until(time);
  return stack.open.empty() ? no_index
                            : source_of(stack.open.back().place, stack.open.back().module, !by_lines_);
}

}  // namespace headroom
