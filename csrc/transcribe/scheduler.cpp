#include "csrc/transcribe/scheduler.h"

#include <algorithm>

#include "csrc/engine/window_engine.h"
#include "csrc/transcribe/job_handle.h"
#include "csrc/transcribe/runtime.h"

namespace ws {
namespace {

using Clock = Mailbox::Clock;

constexpr auto kLongestBurst = std::chrono::milliseconds(100);
constexpr int kFewestReaders = 4;  // a pipe can keep one waiting

std::exception_ptr cancellation() {
  return std::make_exception_ptr(api::Error(api::Error::Kind::kCancelled, "the job was cancelled"));
}

}  // namespace

Scheduler::Scheduler(Runtime& runtime)
    : engine_(runtime.engine()),
      model_(runtime.model()),
      slots_(runtime.slots()),
      threads_(runtime.threads()),
      thread_([this, &runtime] {
        runtime.adopt_thread();
        serve();
      }) {}

Scheduler::~Scheduler() {
  mail_->post([this] {
    end_all(cancellation());
    stopping_ = true;
  });
  thread_.join();
  for_readers_.close();
  readers_.clear();
}

api::Job Scheduler::submit(api::Item item) {
  const auto work = std::make_shared<Work>(std::move(item), model_);
  const auto cancel = [this, mail = mail_, weak = std::weak_ptr(work)] {
    mail->post([this, weak] {
      if (const WorkPtr alive = weak.lock()) end(alive, cancellation());
    });
  };
  api::Job job(std::make_shared<JobHandle>(JobHandle{work->result(), cancel}));
  if (!mail_->post([this, work] { refusal_ ? end(work, refusal_) : unopened_.push_back(work); })) {
    work->end(cancellation());
  }
  return job;
}

void Scheduler::serve() {
  while (!stopping_) {
    try {
      mail_->deliver({});
      open_items();
      if (!refusal_ && engine_.has_room() && open_window()) continue;
      if (!refusal_ && !engine_.idle()) {
        for (Result& result : engine_.step()) accept(std::move(result));
      } else if (!stopping_ && !can_open_items()) {
        mail_->deliver(Mailbox::kNever);
      }
    } catch (...) {
      fail(std::current_exception());
    }
  }
  mail_->close();
  mail_->deliver({});
}

int64_t Scheduler::count(Open::Length length) const { return std::ranges::count(open_, length, &Open::length); }

// A burst is due when a batch's worth of short items is left beside those in the slots.
int64_t Scheduler::burst_size() const {
  const int64_t room = 3 * std::max<int64_t>(slots_, threads_) - (std::ssize(open_) - count(Open::Length::kLong));
  return room >= std::max<int64_t>(slots_, threads_) ? std::min(room, std::ssize(unopened_)) : 0;
}

bool Scheduler::can_open_items() const {
  return burst_size() > 0 || (!put_aside_.empty() && count(Open::Length::kLong) < slots_);
}

void Scheduler::open_items() {
  const auto open_first = [this](std::deque<WorkPtr>& queue, Open::Length length) {
    const WorkPtr work = std::move(queue.front());
    queue.pop_front();
    attempt(work, [&] {
      open_.push_back({work, length});
      move_on(work);
    });
  };
  while (!put_aside_.empty() && count(Open::Length::kLong) < slots_) open_first(put_aside_, Open::Length::kLong);

  const int64_t burst = burst_size();
  for (int64_t i = 0; i < burst; ++i) open_first(unopened_, Open::Length::kUnknown);
  if (engine_.is_asynchronous() || 2 * burst <= threads_) return;
  const auto deadline = Clock::now() + kLongestBurst;
  while (count(Open::Length::kUnknown) > 0 && Clock::now() < deadline) mail_->deliver(deadline);
}

void Scheduler::read_on(const WorkPtr& work) {
  std::function<void()> reading = work->next_reading();
  if (!reading) return;
  if (++readings_ > std::ssize(readers_) && std::ssize(readers_) < std::max(threads_, kFewestReaders)) {
    readers_.emplace_back([this] {
      while (const Mailbox::Letter letter = for_readers_.take()) letter();
    });
  }
  for_readers_.post([this, work, reading = std::move(reading)] {
    std::exception_ptr failure;
    try {
      if (!work->has_ended()) reading();
    } catch (...) {
      failure = std::current_exception();
    }
    mail_->post([this, work, failure] { after_reading(work, failure); });
  });
}

void Scheduler::after_reading(const WorkPtr& work, const std::exception_ptr& failure) {
  --readings_;
  attempt(work, [&] {
    work->end_reading(failure);
    const auto entry = std::ranges::find(open_, work, &Open::work);
    if (entry->length == Open::Length::kUnknown) {
      if (work->is_long() && (count(Open::Length::kLong) >= slots_ || !put_aside_.empty())) {
        open_.erase(entry);
        work->put_aside();
        put_aside_.push_back(work);
        return;
      }
      entry->length = work->is_long() ? Open::Length::kLong : Open::Length::kShort;
    }
    move_on(work);
  });
}

bool Scheduler::open_window() {
  const auto entry = std::ranges::find_if(open_, [](const Open& open) { return open.work->can_open(); });
  if (entry == open_.end()) return false;
  const WorkPtr work = entry->work;
  open_.splice(open_.end(), open_, entry);
  attempt(work, [&] {
    if (auto opening = work->open()) admit(work, opening->lane, std::move(opening->request));
    move_on(work);
  });
  return true;
}

void Scheduler::admit(const WorkPtr& work, int64_t lane, Request request) {
  request.id = requests_++;
  request.keep = true;
  try {
    engine_.admit(request);
  } catch (const std::invalid_argument&) {
    throw;
  } catch (...) {
    return fail(std::current_exception());  // the pass that failed may have held other items' windows
  }
  running_[request.id] = {work, lane};
}

void Scheduler::accept(Result result) {
  const std::optional<KeptWindow> kept = result.kept;  // none if the model failed
  const auto running = running_.extract(result.id);
  bool goes_on = false;
  if (running) {  // or else an earlier result of this step ended its work
    const auto& [work, lane] = running.mapped();
    attempt(work, [&] {
      if (std::optional<Request> next = work->accept(lane, std::move(result))) {
        next->kept = kept;
        admit(work, lane, std::move(*next));
        goes_on = true;
        return;
      }
      open_.splice(open_.end(), open_, std::ranges::find(open_, work, &Open::work));
      move_on(work);
    });
  }
  if (kept && !goes_on) engine_.release(*kept);
}

// Reading ahead waits while a window can open, which it could not do during the reading.
void Scheduler::move_on(const WorkPtr& work) {
  if (work->has_ended()) return;
  if (work->is_finished()) {
    end(work, nullptr);
  } else if (!work->can_open()) {
    read_on(work);
  }
}

void Scheduler::attempt(const WorkPtr& work, const std::function<void()>& action) {
  try {
    if (!work->has_ended()) action();
  } catch (...) {
    end(work, std::current_exception());
  }
}

void Scheduler::end(const WorkPtr& work, const std::exception_ptr& failure) {
  if (work->has_ended()) return;
  std::erase_if(running_, [&](const auto& entry) {
    if (entry.second.work != work) return false;
    if (!refusal_) engine_.cancel(entry.first);
    return true;
  });
  open_.remove_if([&](const Open& open) { return open.work == work; });
  work->end(failure);
}

// The engine's state is unknown from here on.
void Scheduler::fail(const std::exception_ptr& failure) {
  failed_ = true;
  end_all(failure);
}

void Scheduler::end_all(const std::exception_ptr& failure) {
  refusal_ = failure;
  while (!open_.empty()) end(WorkPtr(open_.front().work), failure);
  for (std::deque<WorkPtr>* queue : {&put_aside_, &unopened_}) {
    for (const WorkPtr& work : std::exchange(*queue, {})) end(work, failure);
  }
}

}  // namespace ws
