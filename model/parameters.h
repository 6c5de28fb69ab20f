#pragma once

#include <string>
#include <vector>

#include <array>
#include "core/config/config.h"
#include "core/flat_layout.h"
#include "model/ops/parameter.h"

namespace attend {

using ops::Parameter;
using ops::WeightAndBias;

inline constexpr const char* kOutputBias = "embedding.bias";

// What every sub-layer ends in: a projection back to d_model, dropout, the residual and LayerNorm.
struct Sublayer {
  WeightAndBias output;
  WeightAndBias norm;
  uint32_t dropout_site;
};

struct SelfAttention : Sublayer {
  WeightAndBias query_key_value;  // three tensors that lie side by side, used as one
};

struct CrossAttention : Sublayer {
  WeightAndBias query;
  WeightAndBias key_value;
};

struct FeedForward : Sublayer {
  WeightAndBias inner;
};

struct Layer {
  int64_t first_offset;  // of its trained matrices in the flat buffers, but for key_value below
  int64_t end_offset;
  bool needs_backward;  // it is trained, or something that its input was computed from
  SelfAttention self_attention;
  CrossAttention cross_attention;  // in the decoder only
  FeedForward feed_forward;
};

// The cross-attention keys and values of some consecutive decoder layers, as one projection.
struct SourceProjection {
  WeightAndBias keys_values;
  int64_t layers;
};

struct Stack {
  Parameter embedding;  // its rows are padded to a multiple of 64
  Parameter positions;  // if learned
  uint32_t dropout_site;
  std::vector<Layer> layers;
  WeightAndBias final_norm;  // with pre-norm
};

// The model's tensors: their names, their places in the flat buffers, and their first values.
//
// The tables come first, then the vectors, then the matrices in the order of their first use. So
// backward finishes the gradients from the end to the start, and the few values that ops read in
// fp32 lie together. Frozen tensors come after all others.
class Parameters {
 public:
  // Lays them out, and takes no memory yet. `freeze` is train.freeze: throws an InputError if one
  // of its names fits no tensor, or if none is left to train. Each table, the vectors and the
  // matrices are padded so that they can be cut into equal shares for `ranks`.
  Parameters(const ModelConfig& config, int64_t vocabulary_size,
             std::vector<std::string> freeze = {}, int64_t ranks = 1);

  // All zero. `compute_type` is what the model computes in: fp32, bf16 or fp16.
  void allocate(at::Device device, at::ScalarType compute_type, bool with_gradients);
  // The same values on any machine, but for the last bits of the C library's log and cos.
  void initialize(uint64_t seed);
  // Takes the values from a flat fp32 tensor on any device.
  void assign(const at::Tensor& weights);
  // After the fp32 weights were written to: rounds them into their 16-bit copy, if there is one.
  void refresh_compute_weights();

  const FlatLayout& layout() const { return layout_; }
  const ops::FlatBuffers& buffers() const { return *buffers_; }
  ops::FlatBuffers& buffers() { return *buffers_; }

  WeightAndBias output;  // in the paper, the one embedding table of both stacks, and no bias
  Stack encoder;
  Stack decoder;
  // One for all decoder layers, unless only some are frozen or their widths leave gaps.
  std::vector<SourceProjection> source_projections;

 private:
  enum Region { kTables, kVectors, kMatrices, kFrozen, kRegions };
  enum class Start { kOnes, kXavierUniform, kNormal };  // all else starts at zero
  struct Initializer {
    std::string name;
    Start start;
    int64_t offset;
    Shape shape;
  };
  struct Projection {
    std::string name;
    int64_t width;
  };

  void lay_out(int64_t vocabulary_size);
  void check_freeze() const;
  FlatLayout& region_for(const std::string& name, ParameterRole role);
  int64_t trained_tensors() const;  // that have been laid out so far
  Parameter add_table(const std::string& name, int64_t rows, int64_t stored_rows);
  WeightAndBias add_projections(const std::string& prefix, const std::vector<Projection>& parts,
                                int64_t input_width);
  WeightAndBias add_gain_and_bias(const std::string& name);
  void add_sublayer_end(const std::string& prefix, int64_t input_width, Sublayer& sublayer);
  void add_source_projection(const WeightAndBias& of_layer);
  void add_layers(const std::string& name, int64_t count, bool attends_to_source, Stack& stack);

  ModelConfig config_;
  std::vector<std::string> freeze_;
  int64_t ranks_;
  std::array<FlatLayout, kRegions> regions_;  // each begins by skipping those before it
  FlatLayout layout_;
  std::vector<Initializer> initializers_;
  uint32_t dropout_sites_ = 0;
  std::shared_ptr<ops::FlatBuffers> buffers_ = std::make_shared<ops::FlatBuffers>();
};

}  // namespace attend
