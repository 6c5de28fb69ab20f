#include "core/base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <string>

namespace attend::log {
namespace {

struct State {
  std::mutex mutex;
  Level lowest = Level::kInfo;
  std::string status_line;
  std::unique_ptr<spdlog::logger> file;
};

State& state() {
  static auto* const instance = new State;  // never freed: threads may log while the process ends
  return *instance;
}

constexpr std::string_view kEraseLine = "\r\033[K";

// mpirun gives its ranks pipes, so our launcher tells them what lies behind those.
bool on_terminal() {
  static const bool terminal =
      isatty(STDERR_FILENO) != 0 || std::getenv("ATTEND_TERMINAL") != nullptr;
  return terminal;
}

void print(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

}  // namespace

void write(Level level, std::string_view message) {
  State& log = state();
  const std::scoped_lock lock(log.mutex);
  if (level < log.lowest) return;
  const char* label = level == Level::kError ? "error: " : level == Level::kInfo ? "" : "warning: ";
  print(fmt::format("{}{}{}\n{}", log.status_line.empty() ? "" : kEraseLine, label, message,
                    log.status_line));
  if (log.file) log.file->info("{}{}", label, message);
}

void copy_to(const std::filesystem::path& file) {
  auto logger = std::make_unique<spdlog::logger>(
      "attend", std::make_shared<spdlog::sinks::basic_file_sink_st>(file.string()));
  logger->set_pattern("%Y-%m-%d %H:%M:%S %v");
  logger->set_error_handler([](const std::string&) {});  // a full disk is reported where it matters
  logger->flush_on(spdlog::level::info);
  const std::scoped_lock lock(state().mutex);
  state().file = std::move(logger);
}

void mute_below(Level level) {
  const std::scoped_lock lock(state().mutex);
  state().lowest = level;
}

bool show_status_line(std::string_view line) {
  if (!on_terminal()) return false;
  State& log = state();
  const std::scoped_lock lock(log.mutex);
  if (log.lowest == Level::kInfo && log.status_line != line) {
    log.status_line = line;
    print(fmt::format("{}{}", kEraseLine, line));
  }
  return true;
}

}  // namespace attend::log
