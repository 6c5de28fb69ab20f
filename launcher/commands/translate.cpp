#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "checkpoint/model_files.h"
#include "core/files.h"
#include "core/gpu.h"
#include "core/log.h"
#include "core/settings.h"
#include "decode/translate_text.h"
#include "launcher/commands/commands.h"
#include "launcher/cores.h"
#include "launcher/devices.h"
#include "train/load_model.h"

namespace attend {
namespace {

struct TranslateArguments {
  std::vector<std::string> models;
  std::string input = "-";
  std::string output = "-";
  SearchOptions search;
  bool remove_bpe = false;
  int64_t batch_tokens = 0;
  std::string device = "auto";
  std::string precision = "auto";
  std::optional<int64_t> threads;
};

// --device and --precision take the words of their settings in `train`.
TrainConfig hardware_settings(const TranslateArguments& arguments) {
  Config config;
  const std::vector<Setting> settings = settings_of(config);
  for (const auto& [name, value] :
       {std::pair("device", arguments.device), {"precision", arguments.precision}}) {
    const Setting& setting =
        *std::ranges::find(settings, fmt::format("train.{}", name), &Setting::key);
    if (!setting.set(value)) {
      throw InputError("--{} is '{}', but must be {}", name, value, setting.expected);
    }
  }
  return config.train;
}

// "-" is standard output. A file keeps its old content until there is something to write.
class TextOutput {
 public:
  explicit TextOutput(const std::string& path) : path_(path) {
    if (path != "-") file_.open(path, std::ios::binary | std::ios::app);
    if (!file_) fail();
  }

  void write(std::string_view text) {
    if (!std::exchange(has_begun_, true) && file_.is_open() && fs::is_regular_file(path_)) {
      fs::resize_file(path_, 0);
    }
    if (!((file_.is_open() ? file_ : std::cout) << text << std::flush)) fail();
  }

 private:
  [[noreturn]] void fail() const {
    throw Error("cannot write {}: {}", path_ == "-" ? "standard output" : path_,
                std::strerror(errno));
  }

  std::string path_;
  std::ofstream file_;
  bool has_begun_ = false;
};

int run(const TranslateArguments& arguments) {
  const TrainConfig hardware = hardware_settings(arguments);
  const bool to_file = arguments.output != "-";
  if (std::error_code absent;
      to_file && fs::is_regular_file(arguments.output, absent) &&
      fs::equivalent(arguments.input == "-" ? "/dev/stdin" : arguments.input, arguments.output,
                     absent)) {
    throw InputError("--input and --output are both {}: the input would be lost", arguments.output);
  }
  SentenceReader input(arguments.input);
  prepare_to_compute(arguments.threads);
  const at::Device device =
      uses_gpus(hardware.device, "--device cpu") ? at::Device(at::kCUDA, 0) : at::kCPU;
  if (device.is_cuda()) gpu::use(0);

  const Vocabulary vocabulary = Vocabulary::load(find_model(arguments.models.front()));
  std::vector<std::unique_ptr<Transformer>> owned;
  std::vector<const Transformer*> models;
  for (const std::string& path : arguments.models) {
    owned.push_back(load_model(find_model(path), vocabulary, device, hardware.precision));
    models.push_back(owned.back().get());
  }

  TextOutput output(arguments.output);
  translate_text(Translator(models, vocabulary.end_id(), arguments.search, arguments.batch_tokens),
                 vocabulary, input, arguments.remove_bpe && vocabulary.is_pre_split(),
                 [&](std::string_view text) { output.write(text); });
  return kDone;
}

}  // namespace

void add_translate_command(CommandLine& command_line) {
  Command command =
      command_line.add_command("translate", "Translates text, a line for each line.",
                               "attend translate model --input test.en --output test.de");
  const auto arguments = std::make_shared<TranslateArguments>();
  command
      .add("models", arguments->models,
           "A checkpoint, an averaged model or a run; several are an ensemble")
      .required();
  command.add("--input", arguments->input, "Source text; by default standard input")
      .shown_as("FILE");
  command.add("--output", arguments->output, "By default standard output").shown_as("FILE");
  command.add("--beam", arguments->search.beam, "Hypotheses kept; 1 is greedy search")
      .range(1, 1000);
  command.add("--alpha", arguments->search.alpha, "Exponent of the length penalty").range(0, 10);
  command.add("--remove-bpe", arguments->remove_bpe,
              "Join the subwords of a model that was trained on pre-split text");
  command
      .add("--batch-tokens", arguments->batch_tokens,
           "Source tokens times the beam, at once; 0 suits the device")
      .range(0, 1e6);
  command.add("--device", arguments->device, "auto, cuda or cpu");
  command.add("--precision", arguments->precision, "auto, fp32 or bf16");
  command.add("--threads", arguments->threads, "By default one a core")
      .range(1, 4096)
      .shown_as("N");
  command.on_run([arguments] { return run(*arguments); });
}

}  // namespace attend
