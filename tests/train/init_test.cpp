#include "train/run/init.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/config/config_file.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

using testing::ElementsAre;

// Of a new run that starts from a model of base's shape.
std::vector<std::string> changes_to_base(const std::vector<std::string>& settings) {
  Config wanted = load_config("tiny");
  const std::set<std::string> named = apply_settings(settings, "the test", wanted);
  return differences(Effect::kShape, {.model = initial_shape({}, wanted.model, named)}, {});
}

TEST(Init, LayersAreEvenlySpacedFromTheFirstToTheLast) {
  EXPECT_THAT(evenly_spaced_layers(6, 1), ElementsAre(0));
  EXPECT_THAT(evenly_spaced_layers(6, 2), ElementsAre(0, 5));
  EXPECT_THAT(evenly_spaced_layers(6, 3), ElementsAre(0, 3, 5));
  EXPECT_THAT(evenly_spaced_layers(12, 4), ElementsAre(0, 4, 7, 11));
  EXPECT_THAT(evenly_spaced_layers(3, 3), ElementsAre(0, 1, 2));
}

TEST(Init, ARecipesShapeDoesNotCount) {
  EXPECT_THAT(changes_to_base({}), ElementsAre());
}

TEST(Init, FewerLayersMayBeAskedFor) {
  EXPECT_THAT(changes_to_base({"model.decoder_layers=2", "model.heads=8", "model.d_k=auto"}),
              ElementsAre("model.decoder_layers is 2, not 6"));
}

TEST(Init, AnyOtherShapeIsRefusedWithEveryDifference) {
  EXPECT_THAT([] { changes_to_base({"model.encoder_layers=7", "model.d_ff=64"}); },
              is_refused_with("model.encoder_layers is 6, not 7", "model.d_ff is 2048, not 64"));
}

}  // namespace
}  // namespace attend
