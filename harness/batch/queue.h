#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>

namespace podium::batch {

// Between threads. A full queue makes producers wait, which keeps memory flat.
template <class T>
class Queue {
 public:
  explicit Queue(std::size_t capacity) : capacity_(capacity) {}

  void push(T item) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return items_.size() < capacity_ || closed_; });
    items_.push_back(std::move(item));
    changed_.notify_all();
  }

  // Nothing once the queue is closed and empty.
  std::optional<T> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !items_.empty() || closed_; });
    return take_front();
  }

  // Nothing, at once, unless more than `left` are waiting.
  std::optional<T> pop_beyond(std::size_t left) {
    const std::scoped_lock lock(mutex_);
    return items_.size() > left ? take_front() : std::nullopt;
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }

 private:
  std::optional<T> take_front() {
    if (items_.empty()) return std::nullopt;
    T item = std::move(items_.front());
    items_.pop_front();
    changed_.notify_all();
    return item;
  }

  std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<T> items_;
  bool closed_ = false;
};

}  // namespace podium::batch
