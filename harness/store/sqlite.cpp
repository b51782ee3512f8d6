#include "store/sqlite.h"

#include <sqlite3.h>

#include "core/error.h"

namespace podium::sqlite {
namespace {

constexpr int kBusyTimeoutMs = 300'000;

void check(sqlite3* handle, int status) {
  if (status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE) return;
  throw HarnessError("the store {}: {}", sqlite3_db_filename(handle, "main"),
                     sqlite3_errmsg(handle));
}

int bind(sqlite3_stmt* statement, int index, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(statement, index, text->data(), text->size(), SQLITE_TRANSIENT,
                               SQLITE_UTF8);
  }
  if (const auto* integer = std::get_if<std::int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *integer);
  const auto& number = std::get<std::optional<double>>(value);
  return number ? sqlite3_bind_double(statement, index, *number)
                : sqlite3_bind_null(statement, index);
}

}  // namespace

Rows::Rows(sqlite3_stmt* statement) : statement_(statement, sqlite3_finalize) {}

bool Rows::next() {
  const int status = sqlite3_step(statement_.get());
  check(sqlite3_db_handle(statement_.get()), status);
  return status == SQLITE_ROW;
}

std::string Rows::text(int column) const {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return bytes ? std::string(bytes, sqlite3_column_bytes(statement_.get(), column)) : "";
}

std::int64_t Rows::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

std::optional<double> Rows::number(int column) const {
  if (sqlite3_column_type(statement_.get(), column) == SQLITE_NULL) return std::nullopt;
  return sqlite3_column_double(statement_.get(), column);
}

Database::Database(const fs::path& path) : handle_(nullptr, sqlite3_close_v2) {
  sqlite3* handle = nullptr;
  const int status = sqlite3_open(path.c_str(), &handle);
  handle_.reset(handle);
  if (status != SQLITE_OK)
    throw HarnessError("cannot open the store {}: {}", path.string(), sqlite3_errstr(status));
  sqlite3_busy_timeout(handle, kBusyTimeoutMs);
}

Rows Database::query(const char* sql, const std::vector<Value>& values) {
  sqlite3_stmt* statement = nullptr;
  check(handle_.get(), sqlite3_prepare_v2(handle_.get(), sql, -1, &statement, nullptr));
  Rows rows(statement);
  for (int index = 1; const Value& value : values)
    check(handle_.get(), bind(statement, index++, value));
  return rows;
}

int Database::run(const char* sql, const std::vector<Value>& values) {
  query(sql, values).next();
  return sqlite3_changes(handle_.get());
}

void Database::run_script(const std::string& sql) {
  check(handle_.get(), sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

Transaction::~Transaction() {
  try {
    if (open_) database_.run("ROLLBACK");
  } catch (const HarnessError&) {  // NOLINT(bugprone-empty-catch): SQLite rolled back by itself
  }
}

void Transaction::commit() {
  database_.run("COMMIT");
  open_ = false;
}

}  // namespace podium::sqlite
