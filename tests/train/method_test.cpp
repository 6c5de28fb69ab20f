// An optimizer and an objective from outside train, save and resume. Runs on three ranks.

#include <gmock/gmock.h>

#include "checkpoint/model_files.h"
#include "core/base/json_file.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/toy_method.h"
#include "tests/support/world.h"
#include "train/trainer.h"

namespace attend {
namespace {

class ToyMethod : public testing::Test {
 protected:
  void TearDown() override { world().barrier(); }  // before rank 0 removes the folder

  fs::path train(const std::string& name, int64_t steps, bool sharded,
                 const TrainingMethod& method = toy_method()) const {
    const fs::path run = folder_ / name;
    Job job({.config = "tiny",
             .overrides = {"model.encoder_layers=1", "model.decoder_layers=1", "model.d_model=16",
                           "model.d_ff=24", "train.batch_tokens=300", "train.warmup_steps=1",
                           "train.peak_lr=0.02", "train.log_every=1", "train.valid_every=0",
                           "train.moving_average=0.9", "checkpoint.every_epochs=0",
                           fmt::format("train.steps={}", steps),
                           fmt::format("comm.shard_optimizer={}", sharded)},
             .data = ATTEND_SOURCE_DIR "/tests/fixtures/v1/data",
             .out = run});
    job.method = method;
    EXPECT_EQ(run_job(world(), job, at::kCPU, /*stop_requested=*/false), kDone);
    return find_model(run);
  }

  static std::vector<float> stored(const fs::path& checkpoint, const std::string& slot) {
    const Manifest manifest = Manifest::read(checkpoint);
    return read_weights(checkpoint, manifest, manifest.layout(), slot);
  }

  std::vector<Json> metrics(const std::string& name) const {
    return RunFolder(folder_ / name).read_metrics();
  }

 private:
  ScratchFolder own_;
  fs::path folder_ = world().broadcast(own_.path().string());
};

TEST_F(ToyMethod, LearnsAndLogsItsOwnSums) {
  const Manifest manifest = Manifest::read(train("run", 20, /*sharded=*/true));
  EXPECT_THAT(manifest.slots, testing::ElementsAre("weights", "velocity", "moving_average"));
  for (const auto& [name, shape, slices, is_frozen] : manifest.tensors) {
    EXPECT_TRUE(slices.size() == 1 || name == "embedding.weight") << name;
  }

  const std::vector<Json> lines = metrics("run");
  ASSERT_EQ(lines.size(), 20);
  EXPECT_LT(lines.back()["nll"].get<double>(), lines.front()["nll"].get<double>() - 0.5);
  // At first LayerNorm's gain is 1, so the 16 channels of a token have a mean square of 1.
  EXPECT_NEAR(lines.front()["penalty"].get<double>(), 16 * Penalty::kWeight, 1e-4);
  for (const Json& line : lines) {
    EXPECT_NEAR(line["loss"], line["nll"].get<double>() + line["penalty"].get<double>(), 1e-6);
  }
}

TEST_F(ToyMethod, ResumesToTheSameBits) {
  for (const bool sharded : {false, true}) {
    const fs::path whole = train(fmt::format("whole-{}", sharded), 6, sharded);
    const fs::path half = train(fmt::format("broken-{}", sharded), 3, sharded);
    const fs::path resumed = train(fmt::format("broken-{}", sharded), 6, sharded);
    EXPECT_EQ(metrics(fmt::format("broken-{}", sharded)).at(3).value("resumed_after", 0), 3);
    for (const char* slot : {"weights", "velocity", "moving_average"}) {
      EXPECT_TRUE(stored(resumed, slot) == stored(whole, slot)) << slot;
      EXPECT_FALSE(stored(resumed, slot) == stored(half, slot)) << slot;
    }
  }
}

TEST_F(ToyMethod, GivesTheSameWeightsShardedOrNot) {
  EXPECT_THAT(
      stored(train("sharded", 2, true), kWeights),
      testing::Pointwise(testing::FloatNear(1e-4), stored(train("not", 2, false), kWeights)));
}

TEST_F(ToyMethod, DoesNotResumeAnotherOptimizersRun) {
  const fs::path checkpoint = train("run", 1, /*sharded=*/false, method_for({}));
  EXPECT_THAT([&] { train("run", 2, /*sharded=*/false); },
              testing::ThrowsMessage<JointError>(testing::HasSubstr("holds no velocity")));
  EXPECT_TRUE(fs::exists(checkpoint));
}

}  // namespace
}  // namespace attend
