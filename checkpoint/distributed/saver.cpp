#include "checkpoint/distributed/saver.h"

#include <ATen/ops/empty.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "checkpoint/shards.h"
#include "core/base/hash.h"
#include "core/base/json_file.h"
#include "core/base/name_cache.h"

namespace attend {
namespace {

// All ranks apply the same sums to the same weights, so a difference means faulty hardware.
void check_replicas_agree(const World& world, const std::vector<std::string>& hashes,
                          int64_t step) {
  std::map<std::string, size_t> votes;
  for (const std::string& hash : hashes) ++votes[hash];
  if (votes.size() == 1) return;
  std::vector<std::string> odd;
  for (int rank = 0; rank < std::ssize(hashes); ++rank) {
    if (2 * votes[hashes[rank]] <= hashes.size()) {
      odd.push_back(fmt::format("rank {} on {}", rank, world.host_of(rank)));
    }
  }
  throw Error(
      "at step {} the weights of {} differ from the other ranks', so they are not saved. Suspect "
      "that hardware. The same command goes on from the last checkpoint",
      step, fmt::join(odd, " and "));
}

}  // namespace

Saver::Saver(World& world, const Partition& partition, VocabularyWriter write_vocabulary)
    : world_(world), partition_(partition), write_vocabulary_(std::move(write_vocabulary)) {}

void Saver::start(const fs::path& folder, Manifest manifest, const std::vector<Slot>& slots,
                  std::function<void()> when_safe) {
  folder_ = folder;
  when_safe_ = std::move(when_safe);
  manifest_ = std::move(manifest);
  manifest_.tensors = tensors_by_shard(partition_.layout(), partition_.shares());
  for (const Slot& slot : slots) manifest_.slots.push_back(slot.name);
  world_.together([&] {
    take_snapshot(slots);
    if (world_.is_first()) staging_.emplace(folder);
  });
  work_ = std::async(std::launch::async, [this] { write_own_shard(); });
  stage_ = Stage::kWritingShards;
}

// Copies this rank's share of each slot, but all of the weights: the ranks compare their hashes.
void Saver::take_snapshot(const std::vector<Slot>& slots) {
  snapshot_.resize(slots.size());
  for (size_t i = 0; i < slots.size(); ++i) {
    const at::Tensor values = i == 0 ? slots[i].values : slots[i].part(partition_.own_share());
    if (!snapshot_[i].defined()) {
      snapshot_[i] =
          at::empty(values.sizes(), at::dtype(at::kFloat).pinned_memory(values.is_cuda()));
    }
    snapshot_[i].copy_(values);
  }
}

void Saver::write_own_shard() {
  std::vector<const float*> values(snapshot_.size());
  std::ranges::transform(snapshot_, values.begin(),
                         [](const at::Tensor& values) { return values.const_data_ptr<float>(); });
  Hasher hasher;
  hasher.add(std::span(values.front(), partition_.layout().size()));
  replica_hash_ = hasher.hex();
  values.front() += partition_.own_share().begin;
  const fs::path staging = StagingFolder::path_for(folder_);
  if (!exists_uncached(staging)) {
    throw Error("{} does not see {}, which rank 0 has made", host_name(), staging);
  }
  shard_ = write_shard(staging, manifest_, partition_.layout(), world_.rank(),
                       partition_.own_share(), values);
}

void Saver::start_publishing() {
  const std::vector<std::string> hashes = world_.gather(replica_hash_);
  const std::vector<std::string> shards = world_.gather(Json(shard_).dump());
  if (!world_.is_first()) return;
  work_ = std::async(std::launch::async, [this, hashes, shards] {
    check_replicas_agree(world_, hashes, manifest_.step);
    for (const std::string& record : shards) manifest_.shards.push_back(Json::parse(record));
    complete_model(staging_->path(), manifest_, write_vocabulary_);
    staging_->publish();
    staging_.reset();
    when_safe_();
  });
}

bool Saver::is_working_here() const {
  return work_.valid() && work_.wait_for(std::chrono::seconds(0)) != std::future_status::ready;
}

void Saver::advance() {
  const Stage completed = std::exchange(stage_, Stage::kIdle);
  world_.together([&] {
    if (work_.valid()) work_.get();
  });
  if (completed != Stage::kWritingShards) return;
  start_publishing();
  stage_ = Stage::kPublishing;
}

void Saver::finish() {
  while (in_progress()) advance();
}

}  // namespace attend
