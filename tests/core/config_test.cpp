#include "core/config/config.h"

#include "core/base/json_file.h"
#include "core/config/config_file.h"
#include "core/config/settings.h"
#include "tests/support/scratch.h"

namespace attend {
namespace {

auto loading(const std::string& file, const std::vector<std::string>& overrides = {}) {
  return [=] { load_config(file, overrides); };
}

TEST(Config, DefaultsAreThePapersBaseModel) {
  EXPECT_EQ(to_yaml(load_config("base")), to_yaml(Config{}));
  const Config base;
  EXPECT_EQ(base.model.norm, NormPlace::kPost);
  EXPECT_EQ(base.model.activation, Activation::kRelu);
  EXPECT_EQ(base.model.positions, Positions::kSinusoidal);
  EXPECT_EQ(base.optimizer.adam_beta1, 0.9);
  EXPECT_EQ(base.optimizer.adam_beta2, 0.98);
  EXPECT_EQ(base.optimizer.adam_epsilon, 1e-9);
  const Config big = load_config("big");
  EXPECT_EQ(big.model.d_model, 1024);
  EXPECT_EQ(big.model.key_size(), 64);
  EXPECT_EQ(big.optimizer.warmup_steps, 4000);
}

TEST(Config, FilesExtendEachOtherAndOverridesWin) {
  const ScratchFolder folder;
  folder.write("parent.yaml", "extends: tiny\nmodel:\n  d_ff: 1_000\n  heads: 2\ncomm:\n");
  const Config config =
      load_config(folder.write("child.yaml", "extends: parent.yaml\nmodel.heads: 8\ntrain.seed: 3"),
                  {"train.seed=4", "train.adam_epsilon=1e-7"});
  EXPECT_EQ(config.model.d_model, 128);
  EXPECT_EQ(config.model.d_ff, 1000);
  EXPECT_EQ(config.model.heads, 8);
  EXPECT_EQ(config.data.seed, 4);
  EXPECT_EQ(config.optimizer.adam_epsilon, 1e-7);
}

TEST(Config, ReadsAsMeantHoweverItWasSaved) {
  using namespace std::string_literals;
  const ScratchFolder folder;
  for (const std::string& text :
       {"\uFEFFtrain:\r\n  steps: 25_000\r\n  cuda_graphs: No\r\n"s,
        "train:\r  steps: 2.5e4\r  cuda_graphs: off\r"s,
        "train:\n\u00A0\u00A0steps:\u00A0'25000'\n\u00A0\u00A0cuda_graphs: FALSE"s}) {
    const Config config = load_config(folder.write("a.yaml", text));
    EXPECT_EQ(config.stopping.steps, 25'000);
    EXPECT_FALSE(config.runtime.cuda_graphs);
  }
}

TEST(Config, RefusesWhatIsPastItsLimits) {
  const ScratchFolder folder;
  std::string laughs = "a0: &a0 [x, x, x, x, x, x]\n";
  for (int i = 1; i < 12; ++i) {
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  EXPECT_THAT(loading(folder.write("a", laughs)), is_refused_with("10000 values"));
  EXPECT_THAT(loading(folder.write("a", std::string(5000, '['))), is_refused_with("16 levels"));
  EXPECT_THAT(loading("/dev/zero"), is_refused_with("256 KiB"));
}

TEST(Config, SettingOneAlternativeLiftsTheInheritedOther) {
  EXPECT_EQ(load_config("tiny", {"train.steps=7"}).stopping.epochs, 0);
  EXPECT_EQ(load_config("base", {"train.epochs=7"}).stopping.steps, 0);
  EXPECT_EQ(load_config("base", {"train.epochs=7", "train.steps=9"}).stopping.epochs, 7);
  EXPECT_EQ(load_config("base", {"train.epochs=0"}).stopping.steps, 100'000);
  EXPECT_FALSE(load_config("tiny", {"train.lr_scale=2"}).optimizer.peak_lr);
  EXPECT_THAT(loading("tiny", {"train.lr_scale=2", "train.peak_lr=1"}),
              is_refused_with("only one"));
}

TEST(Config, UnknownKeyGivesTheNearest) {
  EXPECT_THAT(loading("tiny", {"model.d_modle=4"}), is_refused_with("'model.d_model'"));
  EXPECT_THAT(loading("tiny", {"train.dropout=0"}), is_refused_with("'model.dropout'"));
  EXPECT_THAT(loading("tiny", {"steps=4"}), is_refused_with("'train.steps'"));
  EXPECT_THAT(loading("tiny", {"train.warmup=4"}), is_refused_with("'train.warmup_steps'"));
}

TEST(Config, BadValueGivesItsPlaceAndRange) {
  const ScratchFolder folder;
  EXPECT_THAT(loading(folder.write("a.yaml", "model:\n  dropout: 1.5\n")),
              is_refused_with("a.yaml, line 2", "model.dropout", "1.5", "from 0 to 0.99"));
  for (const std::string value : {"nan", "inf", "2.5", "", "4x", "-1"}) {
    EXPECT_THAT(loading("tiny", {"model.heads=" + value}), is_refused_with("from 1 to 1024"));
  }
  EXPECT_THAT(loading("tiny", {"model.norm=mid"}), is_refused_with("one of post, pre"));
  EXPECT_THAT(loading("tiny", {"model.heads=3"}), is_refused_with("not a multiple"));
  EXPECT_THAT(loading("tiny", {"model.rotary=true", "model.d_k=7"}), is_refused_with("pairs"));
  EXPECT_THAT(loading("tiny", {"model.qk_norm=true", "model.d_k=1"}), is_refused_with("sign"));
}

TEST(Config, BrokenFilesAreRefused) {
  const ScratchFolder folder;
  const auto refusal = [&](std::string_view text) { return loading(folder.write("a.yaml", text)); };
  EXPECT_THAT(refusal("extends: a.yaml"), is_refused_with("circle"));
  EXPECT_THAT(refusal("model: {heads: 2"), is_refused_with("not valid YAML"));
  EXPECT_THAT(refusal("model:\n  heads: 2\n  heads: 4"), is_refused_with("line 3", "twice"));
  EXPECT_THAT(refusal("model:\n  heads:\n"), is_refused_with("model.heads", "plain value"));
  EXPECT_THAT(refusal("extends:\ntrain.steps: 1"), is_refused_with("line 1", "plain value"));
  EXPECT_THAT(refusal("# lost its content\n"), is_refused_with("sets nothing"));
  EXPECT_THAT(refusal("- a\n- b"), is_refused_with("expected sections"));
  EXPECT_THAT(refusal("format_version: 99"), is_refused_with("upgrade"));
  EXPECT_THAT(loading("tinny"), is_refused_with("base, ", "big, ", "tiny"));
}

TEST(Config, SurvivesYamlAndJson) {
  const ScratchFolder folder;
  const Config config = load_config("tiny", {"model.d_k=7", "model.norm=pre", "train.steps=5"});
  EXPECT_EQ(to_yaml(load_config(folder.write("a.yaml", to_yaml(config)))), to_yaml(config));
  EXPECT_EQ(to_yaml(config_from_json(config_to_json(config), "json")), to_yaml(config));
  EXPECT_EQ(config_to_json(config)["model"]["d_k"], 7);
}

TEST(Config, ShapeDifferencesIgnoreHowTheShapeIsWritten) {
  const Config tiny = load_config("tiny");
  EXPECT_THAT(
      differences(Effect::kShape, load_config("tiny", {"model.d_k=32", "model.dropout=0"}), tiny),
      testing::IsEmpty());
  EXPECT_THAT(differences(Effect::kShape, load_config("tiny", {"model.d_ff=64"}), tiny),
              testing::ElementsAre("model.d_ff is 64, not 256"));
}

TEST(Config, TheManualListsEverySetting) {
  const std::string manual = read_file(ATTEND_SOURCE_DIR "/docs/configuration.md");
  Config defaults;
  for (const Setting& setting : settings_of(defaults)) {
    const std::string row = fmt::format("| `{}` | {} | {} | {} |\n", setting.key, setting.text(),
                                        setting.expected, setting.help);
    EXPECT_TRUE(manual.find(row) != std::string::npos) << "docs/configuration.md lacks:\n" << row;
  }
}

TEST(Config, ANameLikeANumberIsWrittenAsItIs) {
  EXPECT_THAT(to_yaml(load_config("base", {"train.best_on=de-en"})),
              testing::HasSubstr("best_on: de-en\n"));
}

}  // namespace
}  // namespace attend
