-- A schema with every kind of thing that can depend on users.id. Each row's "owner" is the name of its user.
CREATE TABLE users (
  id INTEGER PRIMARY KEY AUTOINCREMENT, tenant INT NOT NULL DEFAULT 7, name TEXT NOT NULL, boss TEXT,
  boss_id INT REFERENCES USERS ON DELETE SET NULL CHECK (boss_id <> id),
  updated_at TEXT NOT NULL DEFAULT '2021-01-01', sid BIGINT, UNIQUE (tenant, id));
CREATE INDEX expression ON users (id % 16) WHERE id > 3;
CREATE TABLE orders (
  id INTEGER PRIMARY KEY, owner TEXT, user_id INT NOT NULL DEFAULT 1 REFERENCES users (ID) ON DELETE CASCADE,
  updated_at TEXT NOT NULL DEFAULT '2021-01-01', UNIQUE (user_id, owner));
CREATE TABLE "a ""b"";
-- c" (owner TEXT, tenant INT, "user's
id" INT, FOREIGN KEY (tenant, "user's
id") REFERENCES users (tenant, id) ON UPDATE CASCADE);
CREATE TABLE profiles (owner TEXT, user_id INT PRIMARY KEY REFERENCES users) WITHOUT ROWID;
CREATE TABLE avatars (owner TEXT, profile INT REFERENCES profiles);
CREATE TABLE notes (owner TEXT, user_id INT);
CREATE TABLE imports (user_id INT);
CREATE VIRTUAL TABLE search USING fts5 (name, content = users, content_rowid = id);

WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 20) INSERT INTO users (name) SELECT n FROM numbers;
UPDATE users SET boss = id - 1, boss_id = id - 1 WHERE id > 1;
INSERT INTO orders (owner, user_id) SELECT name, id FROM users;
INSERT INTO "a ""b"";
-- c" SELECT name, tenant, id FROM users;
INSERT INTO profiles SELECT name, id FROM users;
INSERT INTO avatars SELECT * FROM profiles;
INSERT INTO notes SELECT * FROM profiles;

CREATE VIEW buyers AS SELECT u.id, u.name, o.owner FROM users u JOIN orders o ON o.user_id = u.id;
CREATE TRIGGER "stamp on insert" AFTER UPDATE ON Users BEGIN UPDATE users SET updated_at = datetime() WHERE id = NEW.id; END;
CREATE TRIGGER stamp AFTER UPDATE OF user_id ON orders BEGIN UPDATE orders SET updated_at = datetime() WHERE id = NEW.id; END;
