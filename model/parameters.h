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

inline constexpr const char* kOutputBias = "embedding.bias";  // the name of the output head's bias

// Called during forward, with rising offsets into the flat buffer: the weights before `offset` are
// about to be read. A sharded optimizer (ZeRO) waits here for their all-gather.
using WeightsNeeded = std::function<void(int64_t offset)>;

// The model's tensors: their names, their places in the flat buffers, and their first values.
//
// The tables come first, then the vectors, then the matrices in the order of their first use. So
// backward finishes the gradients from the end to the start, and the few values that ops read in
// fp32 lie together. Frozen tensors come after all others.
class Parameters {
 public:
  // Gives each tensor its offset, and allocates nothing. `declare` must call the add_ functions
  // below. It runs twice, the first time only to measure the regions.
  //
  // `freeze` holds the patterns of train.freeze. Throws an InputError if a pattern matches no
  // tensor, or if no tensor is left to train. Each table, the region of vectors and the region of
  // matrices are padded so that they can be cut into `ranks` equal shares.
  void lay_out(const std::function<void()>& declare, std::vector<std::string> freeze,
               int64_t ranks);

  // Adds an embedding table. The result is [stored_rows, width]. The rows from `rows` on are
  // padding: they are zero, and are not written to checkpoints.
  Parameter add_table(const std::string& name, int64_t rows, int64_t stored_rows, int64_t width);
  // Adds a vector that starts at zero, and is padded from `size` to `stored_size` elements.
  Parameter add_vector(const std::string& name, int64_t size, int64_t stored_size);
  struct Projection {
    std::string name;
    int64_t width;             // of its output
    bool ends_branch = false;  // its output is added to the residual stream: see initialize()
  };
  // Adds linear layers that read the same input, such as query, key and value. Files hold each as
  // PREFIX + NAME + ".weight" and ".bias". The model and Xavier initialization see one matrix, [sum
  // of the widths, input_width], and one bias, which are returned.
  WeightAndBias add_projections(const std::string& prefix, const std::vector<Projection>& parts,
                                int64_t input_width);
  // The same without biases.
  Parameter add_matrices(const std::string& prefix, const std::vector<Projection>& parts,
                         int64_t input_width);
  WeightAndBias add_layer_norm(const std::string& name, int64_t width);
  // Returns a new number for a place that applies dropout, so that each place draws its own mask.
  uint32_t add_dropout_site() { return dropout_sites_++; }

  // For use inside `declare`: the offset that the next trained matrix will get.
  int64_t next_matrix_offset() const { return regions_[kMatrices].size(); }
  // Whether `part`, such as "encoder.layers.2", has a tensor so far that is not frozen.
  bool trains_any_of(const std::string& part) const;

  // Allocates the flat buffers, filled with zeros. `compute_type` is what the model computes in:
  // fp32, bf16 or fp16.
  void allocate(at::Device device, at::ScalarType compute_type, bool with_gradients);
  // Draws the initial weights. A seed gives the same values on any machine, except for the last
  // bits of the C library's log and cos. `branch_scale` multiplies the matrices that end a branch.
  void initialize(uint64_t seed, double branch_scale = 1);
  // Takes the values from a flat fp32 tensor on any device.
  void assign(const at::Tensor& weights);
  // Rounds the fp32 weights into their 16-bit copy, if there is one. Call it after changing them.
  void refresh_compute_weights();

  const FlatLayout& layout() const { return layout_; }
  const ops::FlatBuffers& buffers() const { return *buffers_; }
  ops::FlatBuffers& buffers() { return *buffers_; }

  // Sets the hook that need_weights() calls, and returns the previous hook.
  WeightsNeeded on_weights_needed(WeightsNeeded hook) {
    return std::exchange(weights_needed_, std::move(hook));
  }
  void need_weights(int64_t offset) const {
    if (weights_needed_) weights_needed_(offset);
  }

 private:
  enum Region { kTables, kVectors, kMatrices, kFrozen, kRegions };
  enum class Init { kOnes, kXavierUniform, kNormal };  // all else starts at zero
  struct Initializer {
    std::string name;
    Init init;
    int64_t offset;
    Shape shape;
    bool ends_branch = false;
  };

  // Adds the weights of `parts`, or their biases, as `shape` is a matrix's or a vector's. Each part
  // replaces the shape's first size with its own width.
  Parameter add_side_by_side(const std::string& prefix, const std::vector<Projection>& parts,
                             Shape shape);
  void check_freeze() const;
  FlatLayout& region_for(const std::string& name, ParameterRole role);

  std::vector<std::string> freeze_;
  int64_t ranks_ = 1;
  std::array<FlatLayout, kRegions> regions_;  // each starts with a gap for the earlier regions
  FlatLayout layout_;
  std::vector<Initializer> initializers_;
  WeightsNeeded weights_needed_;
  uint32_t dropout_sites_ = 0;
  std::shared_ptr<ops::FlatBuffers> buffers_ = std::make_shared<ops::FlatBuffers>();
};

}  // namespace attend
