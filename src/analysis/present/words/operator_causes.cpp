// Sentences on the causes that lie in a framework's operators, each with its fix and its effect on the
// numbers.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analysis/model/text.hpp"
#include "analysis/present/words/phrases.hpp"
#include "analysis/present/words/reader.hpp"

namespace headroom {
namespace evidence {
namespace {

std::string operators_text(const OperatorTimes& times) {
  return count_text(static_cast<std::size_t>(std::max(1.0, std::round(times.calls))), "operator",
                    "operators");
}

std::string gain_text(const OperatorTimes& times) {
  return fmt::format("{}{}, and would take about {}", to_text(times.before), times.in_step ? " a step" : "",
                     to_text(times.after));
}

Words autocast_words(std::string message, DataType type) {
  const bool brain = type == DataType::bf16;
  return {std::move(message), "Compare the loss or the outputs with those in fp32.",
          brain ? "Run the model under autocast. This changes the numerics: bf16 keeps fp32's range, but "
                  "only 8 of its 24 significant bits."
                : "Run the model under autocast. This changes the numerics: fp16 has 11 significant bits and "
                  "overflows at 65504, so training needs a GradScaler.",
          fmt::format("with torch.autocast(\"cuda\", dtype=torch.{}):\n    loss = model(batch)",
                      brain ? "bfloat16" : "float16")};
}

Words say(const OrdinaryCores& e) {
  std::string message = fmt::format(
      "Products run in fp32 on the ordinary cores, while the tensor cores idle. {} take{} {} in {}.",
      operators_text(e.times), e.times.calls < 1.5 ? "s" : "", gain_text(e.times), name_of(e.to));
  if (e.to != DataType::tf32) return autocast_words(std::move(message), e.to);
  return {message, "",
          "Allow TF32. This changes the numerics: a product's inputs are rounded to 11 significant bits, and "
          "its sums stay in fp32.",
          e.convolutions
              ? "torch.set_float32_matmul_precision(\"high\")\ntorch.backends.cudnn.allow_tf32 = True"
              : "torch.set_float32_matmul_precision(\"high\")"};
}

Words say(const WideOperators& e) {
  std::string message =
      fmt::format("The model computes in {}. The operators that could use {} take {}.",
                  e.to == DataType::fp32 ? "fp64" : "fp32", name_of(e.to), gain_text(e.times));
  if (e.to != DataType::fp32) return autocast_words(std::move(message), e.to);
  return {message, "Compare the results with those in fp64.",
          "Convert the model and its inputs; NumPy's arrays are fp64 unless told otherwise. This changes the "
          "numerics: "
          "fp32 has 24 significant bits, not 53.",
          "model = model.float()\nbatch = torch.from_numpy(array).float()"};
}

Words say(const UnalignedProducts& e) {
  const std::string why =
      e.side > 0 ? fmt::format("A side of {:.0f}", e.side) : "By the kernels' names, a side";
  return {fmt::format("{} leaves a matrix's rows off the 16-byte boundaries that the fast kernels need. The "
                      "products with such a side take {}.",
                      why, gain_text(e.times)),
          "Record with record_shapes=True to see which side it is.",
          "Pad that side to a multiple of 64. Zero padding leaves the results as they are, but mask or slice "
          "off padded logits before a softmax.",
          e.side > 0 ? fmt::format("size = {:.0f}  # not {:.0f}; for a vocabulary in "
                                   "transformers:\nmodel.resize_token_embeddings(size)",
                                   std::ceil(e.side / 64) * 64, e.side)
                     : "size = (size + 63) // 64 * 64"};
}

Words say(const ChannelsFirst& e) {
  const Seconds besides = e.times.before - e.times.after - e.converting;
  return {
      fmt::format("The images have their channels first, and the convolutions want them last. Converting to "
                  "and fro takes {}{}{}.",
                  to_text(e.converting), e.times.in_step ? " a step" : "",
                  besides > e.converting * 0.1
                      ? fmt::format(", and batch normalisation and pooling lose about {} more in this layout",
                                    to_text(besides))
                      : ""),
      "", "Keep the model and its inputs with their channels last. The results change only by rounding.",
      fmt::format("{}model = model.to(memory_format=torch.channels_last)\nimages = "
                  "images.to(memory_format=torch.channels_last)",
                  e.rocm ? "# with PYTORCH_MIOPEN_SUGGEST_NHWC=1 in the environment\n" : "")};
}

Words say(const CrossedStrides& e) {
  return {fmt::format("Some operators' tensors run through memory in different orders, so neighbouring "
                      "threads touch distant addresses. They take {} in one order.",
                      gain_text(e.times)),
          "Print each input's stride(); the dimension with stride 1 should be the same in all.",
          "Store the tensor in the order in which it is used, or convert it once, outside the loop. The "
          "results stay the same.",
          "table = table.t().contiguous()  # once, in place of table.t() in every step"};
}

Words say(const Chains& e) {
  return {fmt::format("{} in {} pass the same data through memory one after another. They take {} with one "
                      "kernel for each chain.",
                      operators_text(e.times),
                      count_text(std::max<std::size_t>(1, e.count), "chain", "chains"), gain_text(e.times)),
          "A trace does not name tensors, so the chains are inferred from sizes and order. Time the compiled "
          "model.",
          "Let torch.compile fuse them, with the loss inside the compiled code. The results change only by "
          "rounding and by the random numbers drawn.",
          "model = torch.compile(model)"};
}

Words say(const UnfusedOptimiser& e) {
  return {fmt::format(
              "The optimiser updates the parameters with {}, each a pass through memory. They take {} fused.",
              operators_text(e.times), gain_text(e.times)),
          "Check that your PyTorch has a fused form of this optimiser.",
          "Ask for the fused optimiser. The results change only by rounding.",
          "optimizer = torch.optim.AdamW(model.parameters(), fused=True)  # Adam and SGD too"};
}

Words say(const WrittenOutAttention& e) {
  const std::string message = fmt::format(
      "Attention is computed as separate products and a softmax, which pass its scores{} through memory. "
      "That takes {} in fused kernels.",
      e.scores > Bytes(0) ? fmt::format(" ({} at a time)", to_text(e.scores)) : "", gain_text(e.times));
  if (e.fell_back) {
    return {message + " scaled_dot_product_attention has fallen back to this form.", "",
            "Forbid the fallback, and PyTorch says what rules its fused kernels out: often the type, the "
            "mask or the heads' width. They change the results only by rounding.",
            "with sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION]):\n    output = "
            "model(batch)  # both are in torch.nn.attention"};
  }
  return {message, "",
          "Call PyTorch's fused attention. The results change only by rounding, but the attention weights "
          "are no longer returned.",
          "output = F.scaled_dot_product_attention(q, k, v, attn_mask=mask)\n# in transformers: "
          "from_pretrained(name, attn_implementation=\"sdpa\")"};
}

}  // namespace
}  // namespace evidence

Words words_for(const evidence::OfOperators& seen, const Reader& reader) {
  Words words = std::visit([](const auto& e) { return evidence::say(e); }, seen);
  if (reader.toolkit == Toolkit::pytorch) return words;
  // The operators are then calls to cuBLAS and cuDNN. An empty fix leaves the one that suits any program.
  const auto* idle = std::get_if<evidence::OrdinaryCores>(&seen);
  if (idle == nullptr || idle->to != DataType::tf32) return {words.message, words.confirm};
  words.code = reader.toolkit == Toolkit::cupy ? "export CUPY_TF32=1"
                                               : "cublasSetMathMode(handle, CUBLAS_TF32_TENSOR_OP_MATH);";
  return words;
}

}  // namespace headroom
