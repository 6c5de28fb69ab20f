#include <fmt/ranges.h>

#include "checkpoint/model_files.h"
#include "checkpoint/run_checkpoints.h"
#include "checkpoint/run_folder.h"
#include "checkpoint/run_summary.h"
#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/progress.h"
#include "core/config/config_file.h"
#include "data/dataset.h"
#include "launcher/commands/commands.h"

namespace attend {
namespace {

struct InspectArguments {
  std::string path;
  bool verify = false;
  bool json = false;
};

Json describe_data(const fs::path& folder, bool verify) {
  const Dataset data(folder);
  if (verify) data.verify();
  Json json{{"type", "data"}};
  json.update(data.describe());
  return json;
}

Json describe_model(const fs::path& folder, bool verify) {
  const Manifest manifest = Manifest::read(folder);
  if (verify) manifest.verify(folder);
  Json json{{"type", "model"},
            {"kind", name_of(manifest.kind)},
            {"step", manifest.step},
            {"parameters", manifest.layout().parameters()},
            {"weights_hash", weights_hash(folder, manifest)},
            {"vocabulary_size", manifest.vocabulary_size},
            {"vocabulary_fingerprint", manifest.vocabulary_fingerprint},
            {"shards", manifest.shards.size()}};
  if (const int64_t rows = manifest.layout().at("embedding.weight").shape.front();
      rows != manifest.vocabulary_size) {
    json["target_vocabulary_size"] = rows;
  }
  if (!manifest.averaged_steps.empty()) json["averaged_steps"] = manifest.averaged_steps;
  if (manifest.text.tags) json["tags"] = *manifest.text.tags;
  json["takes"] = manifest.text.sources.most_sentences > 1 ? "paragraphs" : "sentences";
  json["model"] = config_to_json(manifest.config)["model"];
  return json;
}

// A run that has diverged from its start stands for no model, and is described all the same.
fs::path checkpoint_to_describe(const RunCheckpoints& run) {
  return run.before_divergence().empty() ? run.all().back() : run.model();
}

Json describe_run(const RunFolder& run, bool verify) {
  const std::vector<fs::path> checkpoints = RunCheckpoints(run.path()).all();
  Json json = checkpoints.empty()
                  ? Json::object()
                  : describe_model(checkpoint_to_describe(RunCheckpoints(run.path())), false);
  json["type"] = "run";
  json["status"] = run.read_status();
  const std::vector<Json> metrics = run.read_metrics();
  json["seconds_left"] = json["status"]["state"] == "done" ? Json(0) : seconds_left(metrics);
  json["validation"] = validation_summary(metrics);
  json["best"] = best_validation(metrics);
  json["checkpoints"] = Json::array();
  for (const fs::path& folder : checkpoints) {
    try {
      const Manifest manifest = Manifest::read(folder);
      if (verify) manifest.verify(folder);
      json["checkpoints"].push_back({{"step", manifest.step}, {"kind", name_of(manifest.kind)}});
    } catch (const Error& error) {
      if (!fs::exists(folder)) continue;  // a live run has just pruned it
      if (verify) throw;
      log::warn("{}", error.what());
    }
  }
  return json;
}

Json describe(const fs::path& path, bool verify) {
  if (Dataset::is_dataset(path)) return describe_data(path, verify);
  if (Manifest::exists_in(path)) return describe_model(path, verify);
  if (const RunFolder run(path); run.exists()) return describe_run(run, verify);
  throw InputError("{} {}: expected a folder of prepared data, a run or a model", path,
                   fs::exists(path) ? "is not attend's" : "does not exist");
}

// "a 1, b 2" for an object.
std::string on_one_line(const Json& json) {
  if (json.is_string()) return json;
  if (!json.is_structured()) return json.dump();
  std::string line;
  for (const auto& [key, value] : json.items()) {
    const std::string text =
        value.is_structured() ? "(" + on_one_line(value) + ")" : on_one_line(value);
    line +=
        fmt::format("{}{}{}", line.empty() ? "" : ", ", json.is_object() ? key + " " : "", text);
  }
  return line;
}

// "step 500: nll 2.104, BLEU 31.20, chrF 55.01", or of the bests "nll 2.104 (step 500), ...".
std::string scores_on_one_line(const Json& scores) {
  std::vector<std::string> parts;
  for (const auto& [key, label, digits] :
       {std::tuple("nll", "nll", 3), {"bleu", "BLEU", 2}, {"chrf", "chrF", 2}}) {
    const Json score = scores.value(key, Json());
    if (score.is_null()) continue;
    const double value = score.is_object() ? score["value"] : score;
    parts.push_back(fmt::format("{} {:.{}f}{}", label, value, digits,
                                score.is_object() ? " (step " + score["step"].dump() + ")" : ""));
  }
  return fmt::format("{}{}", scores.contains("step") ? "step " + scores["step"].dump() + ": " : "",
                     fmt::join(parts, ", "));
}

void print_for_reading(const Json& json) {
  const auto print = [](const std::string& key, const std::string& text) {
    fmt::print("{:<23} {}\n", key, text);
  };
  for (const auto& [key, value] : json.items()) {
    if (key == "seconds_left") {
      print("time left", value.is_null() ? "not known yet" : format_duration(value));
    } else if (key == "best") {
      if (!value.is_null())
        print(key, fmt::format("on {}, {}", on_one_line(value["set"]), scores_on_one_line(value)));
    } else if (key == "validation" && json["type"] == "run") {
      for (const Json& set : value) {
        print("latest on " + on_one_line(set["set"]), scores_on_one_line(set["latest"]));
        if (!set["best"].empty())
          print("best on " + on_one_line(set["set"]), scores_on_one_line(set["best"]));
      }
    } else {
      print(key, on_one_line(value));
    }
  }
}

int run(const InspectArguments& arguments) {
  Json json = describe(arguments.path, arguments.verify);
  if (arguments.verify) json["verified"] = true;
  if (arguments.json) {
    fmt::print("{}", to_text(json));
  } else {
    print_for_reading(json);
  }
  return kDone;
}

}  // namespace

Action define_inspect(CLI::App& command) {
  command.description("Describes prepared data, a run or a model.");
  command.footer("Example:\n  attend inspect run --verify");
  const auto arguments = std::make_shared<InspectArguments>();
  command.add_option("path", arguments->path, "The folder to describe")->required();
  command.add_flag("--verify", arguments->verify, "Check every file against its checksum");
  command.add_flag("--json", arguments->json, "Print JSON");

  return [arguments] { return run(*arguments); };
}

}  // namespace attend
