#include "train/optim/muon.h"

#include "model/ops/muon.h"

namespace attend {

void Muon::step(const kernels::Kernels& kernels, OwnedParameters& parameters,
                const OptimizerStep& step) const {
  std::map<Shape, std::vector<ops::AdamBuffers>> matrices;
  int64_t done = 0;
  for (const FlatLayout::Entry& entry : parameters.layout.entries()) {
    if (entry.role != ParameterRole::kMatrix || entry.rows_within(parameters.range).empty())
      continue;
    const Range range{entry.offset, entry.offset + entry.elements()};
    matrices[entry.shape].push_back(buffers_of(parameters, range));
    update(kernels, parameters, step, {std::exchange(done, range.end), range.begin});
  }
  update(kernels, parameters, step, {done, parameters.layout.size()});

  ops::AdamStep settings = settings_of(step);
  settings.beta1 = config().muon_momentum;
  std::span<const ops::NewtonSchulz> iterations = ops::kFiveIterations;
  if (config().muon_iterations == MuonIterations::kThree) iterations = ops::kThreeIterations;
  for (auto& [shape, alike] : matrices) ops::muon(kernels, alike, shape, settings, iterations);
}

}  // namespace attend
