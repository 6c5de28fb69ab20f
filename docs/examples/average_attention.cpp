#include "model/layers/sublayer.h"
#include "model/ops/project.h"

namespace attend {

// After Zhang et al. 2018: in the place of self-attention, the mean over the tokens so far.
class AverageAttention : public Sublayer {
 public:
  explicit AverageAttention(const SublayerSetup& setup)
      : width_(setup.model.d_model),
        value_(setup.parameters.add_projections(setup.prefix, {{"value", width_}}, width_)) {}

  int64_t width() const override { return width_; }

  at::Tensor forward(const LayerContext& context, ops::Shared& x) const override {
    const at::Tensor own = values(context, x);
    const at::Tensor sums = own.cumsum(0);  // over all sentences, so the earlier ones must go
    const at::Tensor rows = own.new_ones({own.size(0)}).cumsum(0).sub(1).to(at::kLong);
    const at::Tensor earlier = sums.sub(own).index_select(0, rows.sub(context.input.positions));
    return mean(context, sums.sub(earlier));
  }

  at::Tensor step(const LayerContext& context, ops::Shared& x, DecoderState& state) const override {
    at::Tensor& sums = state.recurrent(context.site);
    sums = sums.defined() ? sums.add(values(context, x)) : values(context, x);
    return mean(context, sums);
  }

 private:
  at::Tensor values(const LayerContext& context, const ops::Shared& x) const {
    return ops::project(context.plan.kernels, x.tensor(), value_.weight, value_.bias)
        .to(at::kDouble);
  }
  static at::Tensor mean(const LayerContext& context, const at::Tensor& sums) {
    return sums.div(context.input.positions.add(1).unsqueeze(1)).to(context.plan.dtype);
  }

  int64_t width_;
  WeightAndBias value_;
};

const bool kHasAverageAttention = DecoderKinds::add<AverageAttention>("average");

}  // namespace attend
