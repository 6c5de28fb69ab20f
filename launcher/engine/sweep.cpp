
#include <algorithm>
#include <cctype>
#include <csignal>
#include <cstring>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/config/config_file.h"
#include "core/config/sweep_file.h"
#include "launcher/engine/commands.h"
#include "launcher/engine/rank.h"
#include "launcher/engine/subcommand.h"
#include "model/transformer.h"
#include "train/run/job.h"

namespace attend {
namespace {

RunFolder folder_of(const Variation& variation, const SweepArguments& arguments) {
  return RunFolder(fs::path(arguments.out) / variation.name);
}

std::vector<std::string> train_arguments(const Variation& variation,
                                         const SweepArguments& arguments) {
  std::vector<std::string> words{variation.config, "--data=" + arguments.data,
                                 "--out=" + folder_of(variation, arguments).path().string()};
  words.push_back("--variation=" + Json(variation.settings).dump());
  std::ranges::copy(arguments.overrides, std::back_inserter(words));
  if (arguments.workers) words.push_back(fmt::format("--workers={}", *arguments.workers));
  return words;
}

// What attend train makes of those arguments.
Config config_of(const Variation& variation, const SweepArguments& arguments) {
  return settings_for({.config = variation.config,
                       .overrides = arguments.overrides,
                       .out = folder_of(variation, arguments).path(),
                       .variation = variation.settings})
      .config;
}

// A run that is done goes on if its settings have changed, as with attend train.
bool is_done(const Variation& variation, const SweepArguments& arguments) {
  const RunFolder run = folder_of(variation, arguments);
  return run.exists() && run.read_status()["state"] == "done" &&
         to_yaml(run.read_config()) == to_yaml(config_of(variation, arguments));
}

Json row_of(const Variation& variation, const SweepArguments& arguments, const Dataset& data) {
  const RunFolder run = folder_of(variation, arguments);
  const ModelConfig model = config_of(variation, arguments).model;
  Json row{{"name", variation.name},
           {"state", run.exists() ? run.read_status()["state"] : Json("waiting")},
           {"parameters", layout_of(with_tables_for(data, {.model = model}, {}).model,
                                    data.vocabularies().token_space(model))
                              .parameters()},
           {"step", nullptr},
           {"perplexity", nullptr},
           {"bleu", nullptr},
           {"tokens_per_second", nullptr}};
  std::vector<Json> speeds;
  Json first_set;
  for (Json& line : run.read_metrics()) {
    row["step"] = line["step"];
    if (line["kind"] == "train") speeds.push_back(line["tokens_per_second"]);
    if (line["kind"] != "valid") continue;
    if (first_set.is_null()) first_set = line["set"];
    if (line["set"] != first_set) continue;
    for (const char* name : {"perplexity", "bleu"}) row[name] = line[name];
  }
  std::sort(speeds.begin(), speeds.end());
  if (!speeds.empty()) row["tokens_per_second"] = speeds[speeds.size() / 2];
  return row;
}

// Markdown reads an underscore inside a word as text.
std::string as_table_text(std::string_view name) {
  const auto is_in_word = [&](size_t i) {
    return i < name.size() && std::isalnum(static_cast<uint8_t>(name[i])) != 0;
  };
  std::string text;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool is_markup = name[i] == '_' ? !is_in_word(i - 1) || !is_in_word(i + 1)
                                          : std::strchr("\\`*[]<>|&~$", name[i]) != nullptr;
    if (is_markup) text += '\\';
    text += std::iscntrl(static_cast<uint8_t>(name[i])) != 0 ? ' ' : name[i];
  }
  return text;
}

std::string sweep_table(const Json& rows) {
  std::string table =
      "| Variation | State | Steps | Parameters (M) | Perplexity | BLEU | Tokens a second "
      "|\n|---|---|--:|--:|--:|--:|--:|\n";
  for (const Json& row : rows) {
    const auto cell = [&](const char* name, int digits, double unit = 1) {
      return row[name].is_number() ? fmt::format("{:.{}f}", row[name].get<double>() / unit, digits)
                                   : "";
    };
    table += fmt::format(
        "| {} | {} | {} | {} | {} | {} | {} |\n", as_table_text(row["name"].get<std::string>()),
        row["state"].get<std::string>(), cell("step", 0), cell("parameters", 2, 1e6),
        cell("perplexity", 2), cell("bleu", 2), cell("tokens_per_second", 0));
  }
  return table;
}

// A run that fails does not hold up the others, but one that is stopped does.
int train_all(const std::vector<Variation>& variations, const SweepArguments& arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // as the runs do
  int worst = kDone;
  for (size_t i = 0; i < variations.size(); ++i) {
    if (is_done(variations[i], arguments)) continue;
    log::info("Variation {} of {}: {}", i + 1, variations.size(), variations[i].name);
    const int status = run_subcommand("train", train_arguments(variations[i], arguments));
    if (status == kInterrupted) return status;
    worst = std::max(worst, status);
  }
  return worst;
}

}  // namespace

int run(const SweepArguments& arguments) {
  const std::vector<Variation> variations = load_sweep(arguments.sweep, arguments.overrides);
  if (arguments.index) {
    if (*arguments.index >= std::ssize(variations)) {
      throw InputError("{} has no variation {}: use --array=0-{}", arguments.sweep,
                       *arguments.index, variations.size() - 1);
    }
    for (const std::string& word : train_arguments(variations[*arguments.index], arguments)) {
      fmt::print("{}{}", word, '\0');
    }
    return kDone;
  }
  if (is_started_as_worker()) {
    throw InputError(
        "attend sweep starts its own ranks: leave out mpirun or srun, and give --workers");
  }
  const Dataset data(arguments.data);
  for (const Variation& variation : variations) {
    check_data_fits(config_of(variation, arguments), data);
  }

  const int status = arguments.table_only ? kDone : train_all(variations, arguments);
  Json rows = Json::array();
  for (const Variation& variation : variations) {
    rows.push_back(row_of(variation, arguments, data));
  }
  fmt::print("{}", arguments.json ? to_text(rows) : sweep_table(rows));
  return status;
}

}  // namespace attend
