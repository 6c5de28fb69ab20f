#include "checkpoint/manifest.h"

#include <algorithm>
#include <array>

#include "checkpoint/migrations.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/json_file.h"
#include "core/config/config_file.h"

namespace attend {
namespace {

constexpr FileFormat kManifestFormat{"attend-checkpoint", 1};
constexpr const char* kManifestFile = "manifest.json";
constexpr std::array<std::string_view, 5> kKindNames{"scheduled", "recovery", "average", "imported",
                                                     "best"};

// The manifest's own checksum is of its text with these zeros in that checksum's place.
constexpr std::string_view kBlankChecksum = "0000000000000000";

std::string hash_of(std::string_view text) {
  return fmt::format("{:016x}", hash64(text));
}

std::string with_replaced(std::string text, std::string_view old, std::string_view fresh) {
  const size_t place = text.find(old);
  return place == std::string::npos ? text : text.replace(place, old.size(), fresh);
}

Json tensors_to_json(const std::vector<StoredTensor>& tensors) {
  Json json = Json::object();
  for (const auto& [name, shape, slices, is_frozen] : tensors) {
    Json& entry = json[name] = {{"shape", shape}, {"pieces", Json::array()}};
    if (is_frozen) entry["frozen"] = true;
    for (const auto& [shard, rows] : slices) {
      entry["pieces"].push_back(
          {{"shard", shard}, {"first_row", rows.begin}, {"rows", rows.size()}});
    }
  }
  return json;
}

std::vector<StoredTensor> tensors_from_json(const Json& json) {
  std::vector<StoredTensor> tensors;
  for (const auto& [name, entry] : json.items()) {
    StoredTensor& tensor = tensors.emplace_back(name, entry.at("shape").get<Shape>());
    tensor.is_frozen = entry.value("frozen", false);
    for (const Json& slice : entry.at("pieces")) {
      const auto first = slice.at("first_row").get<int64_t>();
      tensor.slices.push_back(
          {slice.at("shard"), {first, first + slice.at("rows").get<int64_t>()}});
    }
  }
  return tensors;
}

// The file names the best cost by its metric. The other field is infinite, which JSON makes null.
Json stopping_to_json(const StoppingState& state, BestBy metric) {
  return {{"lowest_valid_nll", metric == BestBy::kNll ? state.lowest_valid_cost : INFINITY},
          {"highest_valid_score", metric == BestBy::kNll ? INFINITY : -state.lowest_valid_cost},
          {"stale_validations", state.stale_validations},
          {"skipped_in_a_row", state.skipped_in_a_row},
          {"validated", state.is_validated},
          {"comparable_from", state.comparable_from},
          {"recent_loss", state.recent_loss},
          {"lowest_recent_loss", state.lowest_recent_loss},
          {"blown_up_steps", state.blown_up_steps},
          {"high_loss_steps", state.high_loss_steps}};
}

double loss_from_json(const Json& json) {
  return json.is_number() ? json.get<double>() : INFINITY;
}

StoppingState stopping_from_json(const Json& json) {
  const Json score = json.value("highest_valid_score", Json());
  return {.lowest_valid_cost = score.is_number() ? -score.get<double>()
                                                 : loss_from_json(json.at("lowest_valid_nll")),
          .stale_validations = json.at("stale_validations"),
          .skipped_in_a_row = json.value("skipped_in_a_row", int64_t{0}),
          .is_validated = json.at("validated"),
          .comparable_from = json.value("comparable_from", int64_t{0}),
          .recent_loss = loss_from_json(json.value("recent_loss", Json())),
          .lowest_recent_loss = loss_from_json(json.value("lowest_recent_loss", Json())),
          .blown_up_steps = json.value("blown_up_steps", int64_t{0}),
          .high_loss_steps = json.value("high_loss_steps", int64_t{0})};
}

UnreportedSums unreported_from_json(const Json& json) {
  UnreportedSums unreported{.target_tokens = json.at("target_tokens")};
  for (const Json& sum : json.at("sums")) unreported.sums.push_back(loss_from_json(sum));
  return unreported;
}

Manifest from_json(Json json, const fs::path& file) {
  const auto checksum = json.at("checksum").get<std::string>();
  if (hash_of(with_replaced(read_file(file), checksum, kBlankChecksum)) != checksum) {
    throw InputError("{} is damaged: it does not match its own checksum", file);
  }
  migrate_manifest(json, file.parent_path());
  const auto kind = std::ranges::find(kKindNames, json.at("kind").get<std::string>());
  if (kind == kKindNames.end()) throw InputError("{} is of an unknown kind: upgrade attend", file);
  const Json& vocabulary = json.at("vocabulary");
  Manifest manifest{.kind = static_cast<CheckpointKind>(kind - kKindNames.begin()),
                    .step = json.at("step"),
                    .config = config_from_json(json.at("config"), file.string()),
                    .vocabulary_size = vocabulary.at("size"),
                    .vocabulary_fingerprint = vocabulary.at("fingerprint"),
                    .text = TextProfile::read_from(json),
                    .averaged_steps = json.value("averaged_steps", std::vector<int64_t>{}),
                    .slots = json.at("slots"),
                    .tensors = tensors_from_json(json.at("tensors")),
                    .shards = json.at("shards"),
                    .index = json.at("index"),
                    .vocabulary_files = vocabulary.at("files")};
  if (json.contains("valid_nll")) {
    const auto nll = json.at("valid_nll").get<double>();
    manifest.validated = {nll, -json.value("valid_score", -nll)};
  }
  if (json.contains("training")) {
    const Json& training = json.at("training");
    manifest.training = {.position = {training.at("epoch"), training.at("pair")},
                         .applied_steps = training.at("adam_updates"),
                         .data_hash = training.at("data_hash"),
                         .random_version = training.at("random_version"),
                         .stopping = stopping_from_json(training.at("stopping")),
                         .validation_hash = training.value("validation_hash", ""),
                         .seconds = training.value("seconds", 0.0)};
    if (training.contains("unreported")) {
      manifest.training->unreported = unreported_from_json(training.at("unreported"));
    }
    if (training.contains("loss_scale")) {
      const Json& state = training.at("loss_scale");
      manifest.training->loss_scale = {state.at("scale"), state.at("steps_at_scale")};
    }
    if (training.contains("attention")) {
      manifest.training->attention = training.at("attention") == "library"
                                         ? AttentionChoice::kLibrary
                                         : AttentionChoice::kAttend;
    }
  }
  return manifest;
}

}  // namespace

std::string name_of(CheckpointKind kind) {
  return std::string(kKindNames.at(static_cast<size_t>(kind)));
}

bool Manifest::exists_in(const fs::path& folder) {
  // A damaged manifest has no format to show, but then the index tells what the folder is.
  return format_of(folder / kManifestFile) == kManifestFormat.name ||
         fs::exists(folder / "model.h5");
}

Manifest Manifest::read(const fs::path& folder) {
  const fs::path file = folder / kManifestFile;
  return read_json_file(file, kManifestFormat,
                        [&](const Json& json) { return from_json(json, file); });
}

void Manifest::write(const fs::path& folder) const {
  Json json{{"checksum", kBlankChecksum}, {"kind", name_of(kind)}, {"step", step}};
  if (!averaged_steps.empty()) json["averaged_steps"] = averaged_steps;
  if (validated) json["valid_nll"] = validated->nll;
  if (validated && config.validation.best_by != BestBy::kNll)
    json["valid_score"] = -validated->cost;
  json["config"] = config_to_json(config);
  json["vocabulary"] = {{"size", vocabulary_size},
                        {"fingerprint", vocabulary_fingerprint},
                        {"files", vocabulary_files}};
  text.write_to(json);
  if (training) {
    json["training"] = {{"epoch", training->position.epoch},
                        {"pair", training->position.pair},
                        {"adam_updates", training->applied_steps},
                        {"data_hash", training->data_hash},
                        {"random_version", training->random_version},
                        {"validation_hash", training->validation_hash},
                        {"seconds", training->seconds},
                        {"unreported",
                         {{"sums", training->unreported.sums},
                          {"target_tokens", training->unreported.target_tokens}}}};
    json["training"]["stopping"] = stopping_to_json(training->stopping, config.validation.best_by);
    if (const auto& state = training->loss_scale) {
      json["training"]["loss_scale"] = {{"scale", state->scale},
                                        {"steps_at_scale", state->steps_at_scale}};
    }
    if (training->attention != AttentionChoice::kAuto) {
      json["training"]["attention"] =
          training->attention == AttentionChoice::kLibrary ? "library" : "attend";
    }
  }
  json["slots"] = slots;
  json["shards"] = shards;
  json["index"] = index;
  json["tensors"] = tensors_to_json(tensors);
  const std::string blank = to_text(kManifestFormat.stamp(json));
  replace_file(folder / kManifestFile, with_replaced(blank, kBlankChecksum, hash_of(blank)));
}

std::string Manifest::identity() const {
  Hasher hasher;
  for (const FileRecord& shard : shards) hasher.add(shard.checksum);
  return hasher.hex();
}

FlatLayout Manifest::layout() const {
  const FlatLayout stored = stored_layout();
  FlatLayout layout;
  for (const auto& entry : stored.entries())
    layout.add(entry.name, shape_in_use(entry.name, entry.shape, config.model), entry.role);
  return layout;
}

FlatLayout Manifest::stored_layout() const {
  FlatLayout layout;
  for (const auto& [name, shape, slices, is_frozen] : tensors) {
    layout.add(name, shape, shape.size() == 1 ? ParameterRole::kVector : ParameterRole::kMatrix);
  }
  return layout;
}

void Manifest::verify(const fs::path& folder) const {
  for (const FileRecord& shard : shards) shard.check_content(folder);
  verify_all_but_shards(folder);
}

void Manifest::verify_all_but_shards(const fs::path& folder) const {
  index.check_content(folder);
  verify_vocabulary(folder);
}

void Manifest::verify_vocabulary(const fs::path& folder) const {
  for (const FileRecord& file : vocabulary_files) file.check_content(folder);
}

}  // namespace attend
