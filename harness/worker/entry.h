// A loaded submission, as the worker's loop sees it.
#pragma once

#include <span>
#include <stdexcept>
#include <vector>

#include "core/layout.h"
#include "device/device.h"
#include "device/view.h"
#include "protocol/messages.h"

namespace podium::worker {

// Something that the submission did, or needs, ends the evaluation.
class Mishap : public std::runtime_error {
 public:
  Mishap(protocol::Claim cause, const std::string& text) : std::runtime_error(text), cause(cause) {}
  protocol::Claim cause;
};

struct BoundCase {
  std::string text;  // the layout, as it came
  Layout layout;
  std::vector<void*> pointers;
};

class Entry {
 public:
  virtual ~Entry() = default;

  virtual void load(Device& device, void* stream) = 0;
  virtual void open(const BoundCase& bound) = 0;
  // The timed part. Fills in a view for each tensor that it returns instead of writing in place.
  virtual void call(std::span<View> returned) = 0;
  // For entries that return tensors. Untimed, once the judge has the outputs and before the next
  // inputs exist.
  virtual void tidy() {}
  virtual void close() = 0;
};

// Answers the judge until told to quit. Never returns: a submission's destructors and threads
// get no chance to hang the exit.
[[noreturn]] void serve(Entry& entry);

}  // namespace podium::worker
