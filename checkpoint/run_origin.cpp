#include "checkpoint/run_origin.h"

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

constexpr FileFormat kOriginFormat{"attend-origin", 1};

}  // namespace

std::optional<RunOrigin> RunOrigin::read(const fs::path& run) {
  if (!exists_uncached(run / kFile)) return {};
  return read_json_file(run / kFile, kOriginFormat, [](const Json& json) {
    RunOrigin origin{json.at("recipe"),     json.at("own"),
                     json.at("own_file"),   {},
                     json.contains("init"), json.value("planned_minutes", 0.0)};
    if (const Json init = json.value("init", Json()); !init.is_null()) {
      origin.init = {init.at("given"), init.at("folder"), init.at("identity")};
    }
    return origin;
  });
}

void RunOrigin::write(const fs::path& run) const {
  Json json{{"recipe", recipe}, {"own", own}, {"own_file", own_file}};
  if (planned_minutes > 0) json["planned_minutes"] = planned_minutes;
  if (is_init_known) json["init"] = nullptr;
  if (init)
    json["init"] = {{"given", init->given}, {"folder", init->folder}, {"identity", init->identity}};
  replace_file(run / kFile, to_text(kOriginFormat.stamp(json)));
}

}  // namespace attend
