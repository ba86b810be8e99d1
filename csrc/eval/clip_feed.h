// A data set's clips with their samples, in order.
#pragma once

#include <deque>
#include <future>

#include "csrc/datasets/dataset.h"

namespace ws {

class ClipFeed {
 public:
  struct Item {
    Clip clip;  // without `audio`, which may hold the file's bytes
    std::future<std::vector<float>> samples;
  };

  explicit ClipFeed(const Dataset& dataset) : reader_(dataset.read()) {}

  // Whether next() and its samples would come without a wait.
  bool ready() const {
    return items_.empty() ? !reader_
                          : items_.front().samples.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  }

  // Keeps `ahead` more clips decoding in the background. With none, a clip is decoded when its samples are asked for.
  std::optional<Item> next(size_t ahead) {
    while (reader_ && items_.size() <= ahead) {
      std::optional<Clip> clip = reader_->next();
      if (!clip) {
        reader_.reset();
        break;
      }
      auto samples =
          std::async(ahead > 0 ? std::launch::async : std::launch::deferred,
                     [audio = Clip{.audio = std::exchange(clip->audio, {})}] { return load_samples(audio); });
      items_.push_back({std::move(*clip), std::move(samples)});
    }
    if (items_.empty()) return std::nullopt;
    Item item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

 private:
  std::unique_ptr<ClipReader> reader_;  // null after the last clip
  std::deque<Item> items_;
};

}  // namespace ws
