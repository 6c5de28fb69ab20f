#pragma once

#include <array>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/config/config.h"
#include "core/flat_layout.h"
#include "model/ops/parameter.h"

namespace attend {

using ops::Parameter;
using ops::WeightAndBias;

inline constexpr const char* kOutputBias = "embedding.bias";

// Called during forward, with rising offsets: the weights before `offset` are about to be read.
using WeightsNeeded = std::function<void(int64_t offset)>;

// The model's tensors: their names, their places in the flat buffers, and their first values.
//
// The tables come first, then the vectors, then the matrices in the order of their first use. So
// backward finishes the gradients from the end to the start, and the few values that ops read in
// fp32 lie together. Frozen tensors come after all others.
class Parameters {
 public:
  // Calls `declare`, which calls the add_ functions below, and takes no memory yet. It is called
  // twice, first only to measure. `freeze` is train.freeze: throws an InputError if one of its
  // names fits no tensor, or if none is left to train. Each table, the vectors and the matrices are
  // padded so that they can be cut into equal shares for `ranks`.
  void lay_out(const std::function<void()>& declare, std::vector<std::string> freeze,
               int64_t ranks);

  // The result has `stored_rows`, of which those after `rows` are zero and in no file.
  Parameter add_table(const std::string& name, int64_t rows, int64_t stored_rows, int64_t width);
  Parameter add_vector(const std::string& name, int64_t size, int64_t stored_size);
  struct Projection {
    std::string name;
    int64_t width;  // of its output
  };
  // Projections of one input, PREFIX + NAME + ".weight" and ".bias", side by side. They are one
  // matrix to the model and to Xavier's rule, and several in files.
  WeightAndBias add_projections(const std::string& prefix, const std::vector<Projection>& parts,
                                int64_t input_width);
  WeightAndBias add_layer_norm(const std::string& name, int64_t width);
  // Numbers the places that draw dropout, so that each draws its own.
  uint32_t add_dropout_site() { return dropout_sites_++; }

  // While laying out: where the next trained matrix will lie, and whether any tensor so far is in
  // `part`, such as "encoder.layers.2", and is not frozen.
  int64_t next_matrix_offset() const { return regions_[kMatrices].size(); }
  bool trains_any_of(const std::string& part) const;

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

  // Sets who is told before weights are read, and returns who was until now.
  WeightsNeeded on_weights_needed(WeightsNeeded hook) {
    return std::exchange(weights_needed_, std::move(hook));
  }
  void need_weights(int64_t offset) const {
    if (weights_needed_) weights_needed_(offset);
  }

 private:
  enum Region { kTables, kVectors, kMatrices, kFrozen, kRegions };
  enum class Start { kOnes, kXavierUniform, kNormal };  // all else starts at zero
  struct Initializer {
    std::string name;
    Start start;
    int64_t offset;
    Shape shape;
  };

  void check_freeze() const;
  FlatLayout& region_for(const std::string& name, ParameterRole role);

  std::vector<std::string> freeze_;
  int64_t ranks_ = 1;
  std::array<FlatLayout, kRegions> regions_;  // each begins by skipping those before it
  FlatLayout layout_;
  std::vector<Initializer> initializers_;
  WeightsNeeded weights_needed_;
  uint32_t dropout_sites_ = 0;
  std::shared_ptr<ops::FlatBuffers> buffers_ = std::make_shared<ops::FlatBuffers>();
};

}  // namespace attend
