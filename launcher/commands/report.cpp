#include <ATen/core/grad_mode.h>

#include "checkpoint/run_checkpoints.h"
#include "core/files.h"
#include "core/log.h"
#include "decode/translator.h"
#include "launcher/commands/commands.h"
#include "launcher/cores.h"
#include "report/page.h"
#include "train/load_model.h"
#include "train/run_folder.h"

namespace attend {
namespace {

constexpr size_t kMostTokensInAMap = 60;

struct ReportArguments {
  std::vector<std::string> runs;
  std::vector<std::string> sentences;
  std::string out = "report.html";
};

std::vector<AttentionLayer> attention_of(const Transformer& model, const Vocabulary& vocabulary,
                                         Sentence source, Sentence target) {
  const at::NoGradGuard no_gradients;
  source.resize(std::min(source.size(), kMostTokensInAMap));
  target.resize(std::min(target.size(), kMostTokensInAMap));
  PackedBatch batch;
  batch.source.add(source, vocabulary.end_id());
  batch.target.add(target, vocabulary.end_id());
  const auto pieces = [&](const PackedSentences& side) {
    std::vector<std::string> texts(side.tokens.size());
    for (size_t i = 0; i < texts.size(); ++i) texts[i] = vocabulary.piece(side.tokens[i]);
    return texts;
  };

  const std::vector<at::Tensor> weights = model.attention_weights(Inputs(batch));
  std::vector<AttentionLayer> layers;
  const auto add = [&](std::string name, const PackedSentences& queries,
                       const PackedSentences& keys) {
    const at::Tensor heads = weights[layers.size()][0].contiguous();
    AttentionLayer& layer = layers.emplace_back(AttentionLayer{std::move(name)});
    for (const at::Tensor& head : heads.unbind()) {
      const auto* first = head.const_data_ptr<float>();
      layer.heads.push_back({pieces(queries), pieces(keys), {first, first + head.numel()}});
    }
  };
  for (int64_t n = 1; n <= model.config().encoder_layers; ++n) {
    add(fmt::format("Encoder layer {}", n), batch.source, batch.source);
  }
  PackedSentences shifted = batch.target;  // what the decoder has read
  std::shift_right(shifted.tokens.begin(), shifted.tokens.end(), 1);
  shifted.tokens.front() = vocabulary.end_id();
  for (int64_t n = 1; n <= model.config().decoder_layers; ++n) {
    add(fmt::format("Decoder layer {}, over itself", n), batch.target, shifted);
    add(fmt::format("Decoder layer {}, over the source", n), batch.target, batch.source);
  }
  layers.back().is_open = true;
  return layers;
}

void add_translations(const fs::path& checkpoint, const std::vector<Sample>& samples,
                      RunReport& report) {
  const Vocabulary vocabulary = Vocabulary::load(checkpoint);
  const auto model = load_model(checkpoint, vocabulary, at::kCPU, Precision::kFp32);
  const Translator translator({model.get()}, vocabulary.end_id(), {});
  std::vector<Sentence> sources;
  for (const Sample& sample : samples) {
    Sentence& source = sources.emplace_back(vocabulary.encode(sample.source, Side::kSource));
    source.resize(std::min({std::ssize(source), translator.longest_input(), int64_t{1024}}));
  }
  const std::vector<Hypothesis> outputs = translator.translate(sources);
  for (const Hypothesis& output : outputs)
    report.translations.push_back(vocabulary.decode(output.tokens));
  report.attention = attention_of(*model, vocabulary, sources.front(), outputs.front().tokens);
}

RunReport report_of(const RunFolder& run, const std::vector<Sample>& samples) {
  RunReport report{run.path(), run.read_status().value("state", ""), run.read_metrics()};
  const std::vector<fs::path> checkpoints = RunCheckpoints(run.path()).all();
  if (samples.empty() || checkpoints.empty()) return report;
  try {
    add_translations(checkpoints.back(), samples, report);
  } catch (const Error& error) {  // the curves of a run that went wrong matter most
    log::warn("{} gets no translations: {}", run.path(), error.what());
  }
  return report;
}

int run(const ReportArguments& arguments) {
  const std::vector<RunFolder> runs(arguments.runs.begin(), arguments.runs.end());
  for (const RunFolder& run : runs) {
    if (!run.exists()) throw InputError("{} is not the folder of a run", run.path());
  }
  if (fs::exists(arguments.out) &&
      read_file(arguments.out).find("content=\"attend report\"") > 200) {
    throw InputError("{} exists, and is not a report: choose another --out", arguments.out);
  }
  prepare_to_compute({});
  std::vector<Sample> samples;
  samples.reserve(arguments.sentences.size());
  for (const std::string& sentence : arguments.sentences) samples.push_back({sentence});
  for (const auto& [source, target] : runs.front().read_samples())
    samples.push_back({source, target});

  std::vector<RunReport> reports(runs.size());
  for (size_t i = 0; i < runs.size(); ++i) reports[i] = report_of(runs[i], samples);
  replace_file(arguments.out, report_page(reports, samples));
  log::info("Wrote {}", arguments.out);
  return kDone;
}

}  // namespace

void add_report_command(CommandLine& command_line) {
  Command command = command_line.add_command(
      "report", "Writes one HTML page with the curves, translations and attention of runs.",
      "attend report run-a run-b --sentence 'A dog runs.' --out report.html");
  const auto arguments = std::make_shared<ReportArguments>();
  command.add("runs", arguments->runs, "Their curves are overlaid").required();
  command
      .add("--sentence", arguments->sentences,
           "Translate this too; may be repeated. The first gets the attention maps")
      .shown_as("TEXT");
  command.add("--out", arguments->out, "By default report.html").shown_as("FILE");
  command.on_run([arguments] { return run(*arguments); });
}

}  // namespace attend
