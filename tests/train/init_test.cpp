#include "train/run/init.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/config/config_file.h"
#include "tests/support/scratch_folder.h"

namespace attend {
namespace {

using testing::ElementsAre;

InitialShape shape_from_base(const std::string& config,
                             const std::vector<std::string>& overrides = {}) {
  return initial_shape({}, load_config_and_keys(config, overrides));
}

TEST(Init, LayersAreEvenlySpacedFromTheFirstToTheLast) {
  EXPECT_THAT(evenly_spaced_layers(6, 1), ElementsAre(0));
  EXPECT_THAT(evenly_spaced_layers(6, 2), ElementsAre(0, 5));
  EXPECT_THAT(evenly_spaced_layers(6, 3), ElementsAre(0, 3, 5));
  EXPECT_THAT(evenly_spaced_layers(12, 4), ElementsAre(0, 4, 7, 11));
  EXPECT_THAT(evenly_spaced_layers(3, 3), ElementsAre(0, 1, 2));
}

TEST(Init, ARecipesShapeIsIgnoredInSilence) {
  const auto [model, ignored] = shape_from_base("tiny");
  EXPECT_THAT(shape_differences(model, {}), ElementsAre());
  EXPECT_THAT(ignored, ElementsAre());
}

TEST(Init, TheCommandLineMayAskForFewerLayersAndTheRestIsNamed) {
  const auto [model, ignored] = shape_from_base(
      "tiny",
      {"model.decoder_layers=2", "model.encoder_layers=7", "model.d_ff=64", "model.heads=8"});
  EXPECT_THAT(shape_differences(model, {}), ElementsAre("model.decoder_layers is 2, not 6"));
  EXPECT_THAT(ignored,
              ElementsAre("model.encoder_layers is 6, not 7", "model.d_ff is 2048, not 64"));
}

TEST(Init, AFilesLayersAreNamedAndNotTaken) {
  const ScratchFolder folder;
  const auto [model, ignored] =
      shape_from_base(folder.write("a.yaml", "extends: tiny\nmodel.decoder_layers: 2"));
  EXPECT_EQ(model.decoder_layers, 6);
  EXPECT_THAT(ignored, ElementsAre("model.decoder_layers is 6, not 2"));
}

}  // namespace
}  // namespace attend
