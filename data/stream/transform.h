#pragma once

#include "core/base/random.h"
#include "core/base/registry.h"
#include "data/vocabulary/vocabularies.h"

namespace attend {

// A training pair on its way from the shards to a step.
struct Example {
  BothSides<TokenIds> tokens;  // without </s>; the source may begin with a tag
  // Such as weights or alignments. Each array has a value for each target token, and one for </s>.
  SideArrays side_arrays;
  int64_t pair;   // the pair's index in the corpus
  int64_t epoch;  // counted from 0
};

// Changes examples on the fly. See docs/extending.md.
class Transform {
 public:
  virtual ~Transform() = default;

  // The result may depend on nothing but the arguments. `random` is keyed by the seed, the epoch
  // and the example's place in it, so a run is the same on any number of ranks, and after a resume.
  virtual void apply(Example& example, Random& random) const = 0;
};

// What a transform that train.extra_transforms names is made from.
struct TransformSetup {
  const Vocabularies& vocabularies;
  double rate;  // the NUMBER of NAME:NUMBER in that setting
};
using Transforms = Registry<Transform, const TransformSetup&>;

}  // namespace attend
