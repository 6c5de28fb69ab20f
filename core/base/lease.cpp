#include "core/base/lease.h"

#include <unistd.h>

#include <cerrno>
#include <condition_variable>
#include <fstream>
#include <random>
#include <sstream>

#include "core/base/files.h"
#include "core/base/json_file.h"
#include "core/base/log.h"
#include "core/base/name_cache.h"
#include "core/base/progress.h"
#include "core/base/resources.h"

namespace attend {
namespace {

constexpr FileFormat kLeaseFormat{"attend-lease", 1};
constexpr std::chrono::seconds kBeatInterval(1);
constexpr std::chrono::milliseconds kPause(50);
constexpr double kSecondsToDie = 3;
constexpr double kSecondsUntilDead = 15;

std::string text_or_nothing(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

// Opening the file also shows that another host has removed it, which a cached name would hide.
bool has_lease(const fs::path& run) {
  return exists_uncached(run / Lease::kFile) &&
         (std::ifstream(run / Lease::kFile) || errno != ENOENT);
}

// Returns an empty object if there is no lease file, or if the file was caught half written.
Json read_lease(const fs::path& run) {
  if (!exists_uncached(run / Lease::kFile)) return Json::object();
  const Json lease =
      Json::parse(text_or_nothing(run / Lease::kFile), nullptr, /*allow_exceptions=*/false);
  return lease.is_object() ? lease : Json::object();
}

// An id that is equal for processes that can see each other in /proc.
std::string process_table() {
  std::error_code ignored;
  const std::string boot = text_or_nothing("/proc/sys/kernel/random/boot_id");
  return fmt::format("{} {} {}", host_name(), boot.substr(0, boot.find('\n')),
                     fs::read_symlink("/proc/self/ns/pid", ignored).string());
}

// Tells a process from a later one with the same id. Empty if it is gone, or a zombie.
std::string start_time_of(int64_t pid) {
  constexpr int kFieldsFromStateToStartTime = 19;
  const std::string stat = text_or_nothing(fmt::format("/proc/{}/stat", pid));
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string field;
  if (!(fields >> field) || field == "Z") return "";
  for (int i = 0; i < kFieldsFromStateToStartTime; ++i) fields >> field;
  return field;
}

}  // namespace

Lease::Lease(const fs::path& run)
    : run_(run),
      token_(fmt::format("{:08x}{:08x}", std::random_device()(), std::random_device()())) {
  // Two newcomers may both find the holder dead. The one that wrote last has the lease.
  constexpr std::chrono::milliseconds kTimeForARival(100);
  do {
    wait_for_holder_to_be_dead();
    write(0);
    std::this_thread::sleep_for(kTimeForARival);
  } while (token_in(run_) != token_);
  heartbeat_ = std::jthread([this](const std::stop_token& stop) { keep_alive(stop); });
}

Lease::~Lease() {
  heartbeat_ = {};
  std::error_code ignored;
  fs::remove(run_ / Lease::kFile, ignored);
}

std::string Lease::token_in(const fs::path& run) {
  return read_lease(run).value("token", "");
}

void Lease::wait_for_holder_to_be_dead() const {
  if (!has_lease(run_)) return;
  const Json holder = read_lease(run_);
  const int64_t pid = holder.value("pid", 0);
  const std::string job = holder.value("slurm_job", "");
  const std::string who =
      fmt::format("process {} on {}{}", pid, holder.value("host", "an unknown host"),
                  job.empty() ? "" : ", Slurm job " + job);
  bool alive = false;
  if (holder.value("process_table", "") == process_table()) {
    const auto runs = [&] { return start_time_of(pid) == holder.value("start_time", "unknown"); };
    // mpirun does not wait for the ranks that it kills.
    for (const Stopwatch watched; runs() && watched.seconds() < kSecondsToDie;) {
      std::this_thread::sleep_for(kPause);
    }
    alive = runs();
  } else {
    log::info("{} is held by {}. Watching for {} s whether that still lives", run_, who,
              kSecondsUntilDead);
    for (const Stopwatch watched; !alive && watched.seconds() < kSecondsUntilDead;) {
      std::this_thread::sleep_for(kPause);
      if (!has_lease(run_)) return;
      alive = read_lease(run_) != holder;
    }
  }
  if (alive) {
    throw InputError("{} is in use by a live job ({}): stop that first, or choose another --out",
                     run_, who);
  }
  log::info("Taking over {} from a job that is dead ({})", run_, who);
}

// In place and at a fixed size: that needs no room on a full disk, and NFS shows it at once.
void Lease::write(int64_t beat) const {
  constexpr size_t kBytes = 1024;
  const char* job = std::getenv("SLURM_JOB_ID");
  std::string text = to_text(kLeaseFormat.stamp({{"token", token_},
                                                 {"host", host_name()},
                                                 {"pid", getpid()},
                                                 {"slurm_job", job != nullptr ? job : ""},
                                                 {"process_table", process_table()},
                                                 {"start_time", start_time_of(getpid())},
                                                 {"beat", beat}}));
  text.resize(std::max(text.size(), kBytes), ' ');
  overwrite_in_place(run_ / Lease::kFile, text);
}

void Lease::keep_alive(const std::stop_token& stop) const {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any never;
  bool warned = false;
  for (int64_t beat = 1;
       !never.wait_for(lock, stop, kBeatInterval, [&] { return stop.stop_requested(); }); ++beat) {
    if (const std::string found = token_in(run_); !found.empty() && found != token_) {
      log::error("another job has taken over {}, so this one ends", run_);
      std::_Exit(kBadInput);
    }
    try {
      write(beat);
    } catch (const Error& error) {
      if (!std::exchange(warned, true)) log::warn("{}", error.what());
    }
  }
}

}  // namespace attend
