#include "data/synthetic.h"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "core/base/errors.h"
#include "core/base/files.h"
#include "core/base/random.h"
#include "data/prepare/corpus_writer.h"

namespace attend {

Dataset synthetic_dataset(int64_t vocabulary_size, int64_t tokens, int64_t longest) {
  const StagingFolder scratch(fs::temp_directory_path() / fmt::format("attend-bench-{}", getpid()));
  std::vector<std::string> pieces(vocabulary_size);
  for (size_t id = 0; id < pieces.size(); ++id) pieces[id] = std::to_string(id);
  const Vocabularies vocabularies(Vocabulary({std::move(pieces), {.end = 0, .unknown = 1}}));
  vocabularies.save(scratch.path());

  Random random(derive_key("synthetic data", {}));
  CorpusWriter writer(scratch.path(), CorpusName::of("train", "1", ""), vocabularies,
                      /*shard_tokens=*/1 << 25);
  for (TokenPair pair; tokens > 0; tokens -= std::ssize(pair.target)) {
    const double length = std::exp(3.2 + 0.55 * random.normal());
    for (const Side side : kSides) {
      pair[side].resize(std::clamp<int64_t>(length * (1 + 0.12 * random.normal()), 1, longest));
      // Zipf's law: the logarithm of a word's rank is uniform.
      for (TokenId& id : pair[side]) id = std::pow(vocabulary_size, random.uniform());
    }
    writer.add({pair.source, pair.target}, /*tag=*/"");
  }
  const DataManifest manifest{.vocabulary_size = vocabulary_size,
                              .vocabulary_fingerprint = vocabularies.fingerprint(),
                              .training = {writer.finish()}};
  manifest.write(scratch.path());
  return Dataset(scratch.path());  // whose mappings outlive the files
}

}  // namespace attend
