// Just enough of SQLite. Values reach it only as bound parameters.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/files.h"

struct sqlite3;
struct sqlite3_stmt;

namespace podium::sqlite {

using Value = std::variant<std::optional<double>, std::int64_t, std::string>;

class Rows {
 public:
  // False after the last row.
  bool next();
  [[nodiscard]] std::string text(int column) const;
  [[nodiscard]] std::int64_t integer(int column) const;
  [[nodiscard]] std::optional<double> number(int column) const;

 private:
  friend class Database;
  explicit Rows(sqlite3_stmt* statement);

  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_;
};

// Every failure is a HarnessError that names the file.
class Database {
 public:
  explicit Database(const fs::path& path);

  Rows query(const char* sql, const std::vector<Value>& values = {});
  // Returns how many rows it changed.
  int run(const char* sql, const std::vector<Value>& values = {});
  void run_script(const std::string& sql);

 private:
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
};

// Takes the write lock at once, waiting its turn. Rolls back unless committed.
class Transaction {
 public:
  explicit Transaction(Database& database) : database_(database) {
    database.run("BEGIN IMMEDIATE");
  }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  void commit();

 private:
  Database& database_;
  bool open_ = true;
};

}  // namespace podium::sqlite
