// Run by tests/system/test_translate.py, with ATTEND_MODEL and the text ATTEND_SOURCE.

#include <gtest/gtest.h>

#include <cstdlib>

#include "data/text/sentence_reader.h"
#include "decode/model.h"
#include "decode/translator.h"
#include "tests/support/rescoring.h"

namespace attend {
namespace {

TEST(TrainedModel, BeamScoresEqualUncachedRescoring) {
  const char* folder = std::getenv("ATTEND_MODEL");
  const char* text = std::getenv("ATTEND_SOURCE");
  ASSERT_TRUE(folder != nullptr && text != nullptr);
  const auto [unused, manifest, vocabulary, model, shortlist] = Model::load(folder);
  std::vector<TokenIds> sources;
  SentenceReader reader(text);
  for (std::string line; reader.next(line);) {
    sources.push_back(vocabulary.encode(line, Side::kSource));
  }
  ASSERT_FALSE(sources.empty());

  const std::vector<Hypothesis> found =
      Translator({model.get()}, vocabulary, {}).translate(sources);
  for (size_t i = 0; i < sources.size(); ++i) {
    const double log_probability =
        rescore(*model, sources[i], found[i].tokens, vocabulary.target().end_id());
    EXPECT_NEAR(found[i].log_probability, log_probability, 1e-3);
    EXPECT_NEAR(found[i].score, log_probability / std::pow((6.0 + found[i].tokens.size()) / 6, 0.6),
                1e-3);
  }
}

}  // namespace
}  // namespace attend
