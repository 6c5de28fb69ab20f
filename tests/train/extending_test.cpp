// The examples of docs/extending.md, which are linked into this program, and the stream's promise
// to GradientExchange. Runs on three ranks.

#include <ATen/ops/zeros.h>
#include <gmock/gmock.h>

#include "core/base/files.h"
#include "core/device/flat_tensor.h"
#include "decode/text_translator.h"
#include "tests/support/rescoring.h"
#include "tests/support/scratch_folder.h"
#include "tests/support/small_model.h"
#include "tests/support/world.h"
#include "train/trainer.h"

namespace attend {
namespace {

constexpr const char* kStoredData = ATTEND_SOURCE_DIR "/tests/fixtures/v1/data";

TEST(Extending, TheManualShowsTheExamplesAsTheyAre) {
  const std::string manual = read_file(ATTEND_SOURCE_DIR "/docs/extending.md");
  for (const fs::path& example : fs::directory_iterator(ATTEND_SOURCE_DIR "/docs/examples")) {
    EXPECT_THAT(manual, testing::HasSubstr(read_file(example)));
  }
}

TEST(Extending, TheExamplesTrainAndTranslate) {
  const ScratchFolder own;
  const fs::path run = fs::path(world().broadcast(own.path().string())) / "run";
  Job job(
      {.config = "tiny",
       .overrides = {"model.encoder_layers=1", "model.decoder_layers=2", "model.d_model=16",
                     "model.d_ff=24", "train.batch_tokens=300", "train.warmup_steps=1",
                     "train.peak_lr=0.02", "train.log_every=1", "train.valid_every=0",
                     "train.steps=20", "checkpoint.every_epochs=0", "model.decoder_kind=average",
                     "train.extra_losses=z_loss:0.01", "train.extra_transforms=token_dropout:0.5"},
       .data = kStoredData,
       .out = run});
  ASSERT_EQ(run_job(world(), job, at::kCPU, /*stop_requested=*/false), kDone);

  const std::vector<Json> lines = RunFolder(run).read_metrics();
  const TokenCounts stored =
      BatchPlanner(job.data.training(), job.config.data).plan({}).before.back();
  EXPECT_EQ(lines.front()["target_tokens"], stored.target);
  EXPECT_NEAR(lines.front()["source_tokens"].get<double>() / stored.source, 0.55, 0.1);
  EXPECT_LT(lines.back()["z_loss"].get<double>(), lines.front()["z_loss"].get<double>());
  EXPECT_LT(lines.back()["nll"].get<double>(), lines.front()["nll"].get<double>() - 0.5);

  // step() in a beam that is reordered must compute what forward() does.
  std::vector<Model> models;
  models.push_back(Model::load(run));
  TextTranslator translator(std::move(models), {.search = {.alpha = 3, .extra_length = 6}});
  const std::vector<TokenIds> sources{{5, 6, 7}, {8}, {9, 10, 11, 12}};
  for (size_t i = 0; const Hypothesis& found : translator.of_tokens().translate(sources)) {
    EXPECT_NEAR(found.log_probability,
                rescore(*translator.models().front().transformer, sources[i++], found.tokens, 0),
                1e-3);
  }
  EXPECT_THAT(translator.translate(std::vector<std::string>{"A cat.", "", "42"}),
              testing::ElementsAre(testing::Ne(""), "", "42"));
  world().barrier();  // before rank 0 removes the folder
}

// Puts a byte piece, which the stored text never has, at the end of each source.
class AddRareToken : public Transform {
 public:
  static constexpr TokenId kToken = 3;

  explicit AddRareToken(const TransformSetup& /*setup*/) {}
  void apply(Example& example, Random& /*random*/) const override {
    example.tokens.source.push_back(kToken);
  }
};
const bool kHasAddRareToken = Transforms::add<AddRareToken>("add_rare_token");

TEST(Stream, RowsThatOnlyATransformBroughtKeepTheirGradients) {
  const Dataset data(kStoredData);
  const Loader::Options options{
      .data = {.batch_tokens = 100, .extra_transforms = {{"add_rare_token", 1}}},
      .micro_batch_tokens = 100,
      .rank = world().rank(),
      .ranks = world().size(),
      .bitwise_or = std::bind_front(&World::bitwise_or, &world())};
  const RankBatch batch = Loader(data, options, {}).next();
  RankBatch without_early_rows = batch;
  without_early_rows.holds_token.clear();
  RankBatch as_stored = batch;
  as_stored.holds_token.at(AddRareToken::kToken) = false;

  for (const bool sharded : {false, true}) {
    const Config config{
        .model = kSmallModel, .optimizer = {.adam_beta1 = 0}, .comm = {.shard_optimizer = sharded}};
    const auto gradients = [&](const RankBatch& given) {
      Replica replica(world(), config, method_for(config),
                      data.vocabularies().token_space(config.model), at::kCPU);
      replica.initialize();
      replica.step(1, given, 1e-3);
      const Slot first_moments = replica.state()[1];  // the gradients, with a beta of 0
      at::Tensor all = at::zeros({replica.partition().layout().size()});
      slice(all, first_moments.range).copy_(first_moments.values);
      replica.communicator().all_gather(all, replica.partition());
      return all;
    };
    const at::Tensor expected = gradients(without_early_rows);
    EXPECT_LE(gradients(batch).sub(expected).abs().max().item<double>(), 1e-6);
    EXPECT_GT(gradients(as_stored).sub(expected).abs().max().item<double>(), 1e-4)
        << "their loss would not be noticed";
  }
}

}  // namespace
}  // namespace attend
