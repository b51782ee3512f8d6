#include "contest/intake.h"

#include <algorithm>

#include "catalog/load.h"
#include "contest/finals.h"
#include "contest/fingerprint.h"
#include "contest/queue.h"
#include "contest/refusal.h"
#include "core/clock.h"
#include "store/columns.h"

namespace podium::contest {
namespace {

constexpr std::size_t kFileNameBytes = 200;
constexpr std::time_t kHourS = 3600;

void require_open(Store& store, const Leaderboard& board, const std::string& time) {
  if (board.has_closed_by(time))
    throw Refusal(Reason::bad_request, "the deadline of {} has passed; it was {}", board.name,
                  board.deadline.value_or(""));
  if (!board.deadline && finals_edition(store, board))
    throw Refusal(Reason::bad_request, "{} has had its finals", board.name);
}

// Withdrawn submissions count, or withdrawing would lift the limit.
void require_within_hourly_limit(Store& store, const Entrance& entrance, const Contest& contest) {
  const bool ranked = entrance.mode == Purpose::leaderboard;
  const std::int64_t most = ranked ? contest.ranked_per_hour : contest.others_per_hour;
  if (most == 0) return;
  const std::time_t hour_ago = std::time(nullptr) - kHourS;
  const auto oldest = sql::first_value<std::int64_t>(sql::prepared(
      store.database(),
      "SELECT strftime('%s', time) FROM submissions WHERE user = ?1 AND board = ?2 AND time > ?3 "
      "AND (mode = 'leaderboard') = ?4 ORDER BY time DESC LIMIT 1 OFFSET ?5",
      entrance.user.id, entrance.board.id, utc_text(hour_ago), ranked, most - 1));
  if (oldest) {
    throw Refusal(Reason::too_often, "the limit is {} an hour for {}; try again in {} s",
                  count_of(most, ranked ? "ranked submission" : "unranked submission"),
                  entrance.board.name, *oldest - hour_ago);
  }
}

void require_suited(const Leaderboard& board, const Submission& source) {
  if (const auto& named = source.directives.problem;
      named && std::ranges::count(split(board.problem_names, " "), problem_name(*named)) == 0) {
    throw InputError("the file names the leaderboard '{}', but was sent to {}",
                     one_line(*named, 80), board.name);
  }
  const auto needed = source.device_kind();
  if (needed && (needed == DeviceKind::cpu) != board.is_for_cpu())
    throw InputError(
        "a .cu file runs on a GPU and a .cpp file on the CPU, so {} cannot judge this one",
        board.title());
}

}  // namespace

void require_admission(Store& store, const Entrance& entrance, const std::string& time) {
  if (const auto& why = entrance.user.ban)
    throw Refusal(Reason::bad_request, "you are banned{}{}", why->empty() ? "" : ": ", *why);
  const Contest contest = contest_named(store, entrance.board.contest);
  require_open(store, entrance.board, time);
  if (contest.stopped)
    throw Refusal(Reason::bad_request, "the organiser has stopped taking submissions for now");
  require_within_hourly_limit(store, entrance, contest);
  if (jobs_of_user(store, contest.name, entrance.user.id) >= contest.most_queued)
    throw Refusal(Reason::too_often, "you have {} in the queue; wait for one, or delete one",
                  count_of(contest.most_queued, "submission"));
}

Submission source_from_upload(const Leaderboard& board, const std::string& file_name,
                              std::string bytes) {
  const std::string name = file_name.substr(file_name.find_last_of("/\\") + 1);
  if (name.empty() || name.size() > kFileNameBytes || name != one_line(name))
    throw Refusal(Reason::bad_request, "the file needs a name: one line, of up to {} bytes",
                  kFileNameBytes);
  try {
    const SourceFile file = source_from_bytes(name, std::move(bytes), name);
    if (trim(file.text).empty()) throw InputError("{} is empty", name);
    Submission source = load_submission(name, tree_in_memory({file}));
    require_suited(board, source);
    return source;
  } catch (const Error& error) {
    throw Refusal(Reason::bad_request, "{}", error.what());
  }
}

Receipt accept(Store& store, const Entrance& entrance, const Submission& source,
               const std::string& time) {
  Receipt receipt{.board = entrance.board.id,
                  .user = entrance.user.id,
                  .mode = entrance.mode,
                  .only_case = entrance.only_case,
                  .time = time,
                  .file_name = source.files[0].name,
                  .fingerprint = fingerprint_of(source)};
  store.atomically([&] {
    require_admission(store, entrance, time);
    // Whoever sent it first is not the one who copied.
    receipt.copy_of = sql::first_value<std::int64_t>(
        sql::prepared(store.database(),
                      "SELECT iif(user = ?2, NULL, id) FROM submissions WHERE fingerprint = ?1 "
                      "ORDER BY id LIMIT 1",
                      receipt.fingerprint, receipt.user));
    receipt.id = insert_receipt(store, receipt, source);
    enqueue(store, entrance.board, receipt);
  });
  return receipt;
}

void withdraw(Store& store, const Receipt& receipt) {
  store.atomically([&] {
    if (receipt.mode == Purpose::leaderboard)
      require_open(store, leaderboard_numbered(store, receipt.board), utc_now());
    sql::prepared(store.database(),
                  "UPDATE submissions SET withdrawn = 1, chosen = 0 WHERE id = ?1", receipt.id)
        .exec();
    cancel_unless_started(store, receipt.id);
  });
}

void choose_for_finals(Store& store, const Receipt& receipt) {
  store.atomically([&] {
    require_open(store, leaderboard_numbered(store, receipt.board), utc_now());
    if (receipt.mode != Purpose::leaderboard || !receipt.run ||
        !store.summary(*receipt.run).score_us)
      throw Refusal(Reason::bad_request, "choose a submission that has passed in leaderboard mode");
    sql::prepared(store.database(),
                  "UPDATE submissions SET chosen = (id = ?1) WHERE user = ?2 AND board = ?3 AND "
                  "(chosen OR id = ?1)",
                  receipt.id, receipt.user, receipt.board)
        .exec();
  });
}

}  // namespace podium::contest
