-- A schema with every kind of thing that can depend on users.id. Each row's "owner" is the name of its user.
SET NAMES utf8mb4;
CREATE TABLE users (
  id INT UNSIGNED NOT NULL AUTO_INCREMENT PRIMARY KEY COMMENT 'it''s no AUTO_INCREMENT \\ for long, é',
  tenant INT NOT NULL DEFAULT 7, name VARCHAR(20) NOT NULL, boss VARCHAR(20), boss_id INT UNSIGNED,
  updated_at TIMESTAMP NOT NULL DEFAULT '2021-01-01 00:00:00' ON UPDATE CURRENT_TIMESTAMP, sid BIGINT,
  UNIQUE (tenant, id), FOREIGN KEY (boss_id) REFERENCES users (id) ON DELETE SET NULL) COMMENT 'people';

CREATE TABLE orders (
  id INT AUTO_INCREMENT PRIMARY KEY, owner VARCHAR(20), user_id INT UNSIGNED NOT NULL DEFAULT 1 COMMENT 'buyer',
  updated_at DATETIME NOT NULL DEFAULT '2021-01-01 00:00:00', UNIQUE once (user_id, owner) COMMENT 'unique',
  CONSTRAINT bought FOREIGN KEY (user_id) REFERENCES users (id) ON DELETE CASCADE ON UPDATE RESTRICT);

CREATE TABLE `a ``b``;
-- c` (owner VARCHAR(20), tenant INT DEFAULT 7, `user's
id` INT UNSIGNED, CONSTRAINT `odd; key` FOREIGN KEY (tenant, `user's
id`) REFERENCES users (tenant, id) ON UPDATE CASCADE);
CREATE TABLE profiles (owner VARCHAR(20), user_id INT UNSIGNED PRIMARY KEY, FOREIGN KEY (USER_ID) REFERENCES users (ID));
CREATE TABLE avatars (owner VARCHAR(20), profile INT UNSIGNED, bucket INT AS (profile % 4) VIRTUAL, INDEX (bucket),
  updated_at TIMESTAMP NOT NULL DEFAULT '2021-01-01 00:00:00' ON UPDATE CURRENT_TIMESTAMP,
  CONSTRAINT positive CHECK (profile > 0), FOREIGN KEY (profile) REFERENCES profiles (user_id) ON DELETE NO ACTION);
CREATE TABLE notes (owner VARCHAR(20), user_id MEDIUMINT NOT NULL, PRIMARY KEY (user_id)) PARTITION BY HASH (user_id) PARTITIONS 2;
/*!80013 CREATE INDEX expression ON notes ((user_id % 16)) */;
CREATE TABLE imports (user_id INT);

INSERT INTO users (name) VALUES (1), (2), (3), (4), (5);
INSERT INTO users (id, name) SELECT id + 5, id + 5 FROM users;
INSERT INTO users (id, name) SELECT id + 10, id + 10 FROM users;
UPDATE users SET boss = id - 1, boss_id = id - 1, updated_at = updated_at WHERE id > 1;
INSERT INTO orders (owner, user_id) SELECT name, id FROM users;
INSERT INTO `a ``b``;
-- c` SELECT name, tenant, id FROM users;
INSERT INTO profiles SELECT name, id FROM users;
INSERT INTO avatars (owner, profile) SELECT * FROM profiles;
INSERT INTO notes SELECT * FROM profiles;

CREATE VIEW buyers AS SELECT u.id, u.name, o.owner FROM users u JOIN orders o ON o.user_id = u.id;
CREATE PROCEDURE name_of(who INT) SELECT name FROM users WHERE id = who;
CREATE TRIGGER stamp BEFORE UPDATE ON orders FOR EACH ROW SET NEW.updated_at = NOW();
SET sql_mode = 'ANSI_QUOTES,NO_BACKSLASH_ESCAPES';
DELIMITER $$
CREATE TRIGGER "first; FOR EACH ROW" BEFORE UPDATE ON orders FOR EACH ROW PRECEDES stamp BEGIN
  -- a comment // with a delimiter
  SET NEW."owner" = 'it''s \ é';
END $$
