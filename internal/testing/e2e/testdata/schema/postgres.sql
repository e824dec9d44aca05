-- A schema with every kind of thing that can depend on users.id. Each row's "owner" is the name of its user.
CREATE SCHEMA "Odd schema";
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.updated_at = now(); RETURN NEW; END $$;

CREATE TABLE users (
  id serial PRIMARY KEY, tenant int NOT NULL DEFAULT 7, name text NOT NULL, boss text,
  boss_id int REFERENCES users ON DELETE SET NULL CHECK (boss_id <> id),
  updated_at timestamp NOT NULL DEFAULT '2021-01-01', sid bigint, UNIQUE (tenant, id));
COMMENT ON COLUMN users.id IS 'it''s the key';
COMMENT ON CONSTRAINT users_pkey ON users IS 'primary';
CREATE INDEX ON users ((id % 16)) WHERE id > 3;
CREATE TRIGGER stamp BEFORE UPDATE ON users FOR EACH ROW EXECUTE FUNCTION stamp();

CREATE TABLE orders (
  id serial PRIMARY KEY, owner text, user_id int NOT NULL DEFAULT 1 REFERENCES users ON DELETE CASCADE ON UPDATE RESTRICT DEFERRABLE INITIALLY DEFERRED,
  updated_at timestamp NOT NULL DEFAULT '2021-01-01', UNIQUE (user_id, owner), CHECK (user_id > 0));
COMMENT ON CONSTRAINT orders_user_id_fkey ON orders IS 'cascades';
CREATE UNIQUE INDEX one_open ON orders (user_id) INCLUDE (id) WITH (fillfactor = 70) WHERE owner IS NOT NULL;
COMMENT ON INDEX one_open IS 'partial';
CREATE STATISTICS pairs ON user_id, owner FROM orders;
CREATE TRIGGER moved BEFORE UPDATE OF user_id ON orders FOR EACH ROW WHEN (OLD.user_id <> NEW.user_id) EXECUTE FUNCTION stamp();
COMMENT ON TRIGGER moved ON orders IS 'names the column';
ALTER TABLE orders ENABLE ALWAYS TRIGGER moved;
CREATE TRIGGER asleep BEFORE UPDATE OF user_id ON orders FOR EACH ROW EXECUTE FUNCTION stamp();
ALTER TABLE orders DISABLE TRIGGER asleep;
ALTER TABLE orders ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON orders AS RESTRICTIVE FOR UPDATE TO pg_monitor USING (user_id IN (SELECT id FROM users)) WITH CHECK (user_id IS NOT NULL);
CREATE RULE keep AS ON DELETE TO orders WHERE OLD.user_id < 0 DO INSTEAD NOTHING;

CREATE TABLE "Odd schema"."a ""b"";
-- c" (owner text, tenant int DEFAULT 7, "user's
id" smallint, CONSTRAINT "odd; key" FOREIGN KEY (tenant, "user's
id") REFERENCES users (tenant, id) MATCH FULL ON UPDATE CASCADE);
CREATE TABLE profiles (owner text, user_id bigint PRIMARY KEY REFERENCES users);
CREATE TABLE avatars (owner text, profile int);
ALTER TABLE avatars ADD FOREIGN KEY (profile) REFERENCES profiles NOT VALID;
CREATE TABLE notes (owner text, user_id int);
CREATE TABLE imports (user_id int);

CREATE TABLE visits (owner text, user_id int NOT NULL REFERENCES users ON DELETE CASCADE, day int NOT NULL,
  updated_at timestamp NOT NULL DEFAULT '2021-01-01', PRIMARY KEY (user_id, day)) PARTITION BY RANGE (day);
CREATE TABLE visits_early PARTITION OF visits FOR VALUES FROM (0) TO (10);
CREATE TABLE visits_late PARTITION OF visits DEFAULT;
CREATE INDEX ON visits (user_id);
ALTER INDEX visits_late_user_id_idx RENAME TO "late $firn$ visitors";
COMMENT ON INDEX "late $firn$ visitors" IS 'of a partition';
CREATE INDEX only_early ON visits_early (owner, user_id);
ALTER TABLE visits_early REPLICA IDENTITY USING INDEX visits_early_pkey;
CREATE TRIGGER late_stamp BEFORE UPDATE ON visits_late FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN NEW; END $$;
CREATE TRIGGER every_partition AFTER UPDATE OF user_id ON visits FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE TABLE shards (owner text, user_id bigint REFERENCES users) PARTITION BY HASH (user_id);
CREATE TABLE shards_0 PARTITION OF shards FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE shards_1 PARTITION OF shards FOR VALUES WITH (MODULUS 2, REMAINDER 1);

INSERT INTO users (name) SELECT n FROM generate_series(1, 20) n;
ALTER TABLE users DISABLE TRIGGER stamp;
UPDATE users SET boss = id - 1, boss_id = id - 1 WHERE id > 1;
ALTER TABLE users ENABLE TRIGGER stamp;
INSERT INTO orders (owner, user_id) SELECT name, id FROM users;
INSERT INTO "Odd schema"."a ""b"";
-- c" SELECT name, tenant, id FROM users;
INSERT INTO profiles SELECT name, id FROM users;
INSERT INTO avatars TABLE profiles;
INSERT INTO notes TABLE profiles;
INSERT INTO shards TABLE profiles;
INSERT INTO visits SELECT name, id, id FROM users;
-- A row that moves to another partition is inserted there.
CREATE FUNCTION disown() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN NEW.owner = NULL; RETURN NEW; END $$;
CREATE TRIGGER disown BEFORE INSERT ON shards_0 FOR EACH ROW EXECUTE FUNCTION disown();
CREATE PUBLICATION feed FOR TABLE profiles;

CREATE VIEW buyers WITH (security_barrier) AS SELECT u.id, u.name, o.owner FROM users u JOIN orders o ON o.user_id = u.id;
COMMENT ON VIEW buyers IS 'joins';
COMMENT ON COLUMN buyers.id IS 'of a view';
ALTER VIEW buyers ALTER name SET DEFAULT 'nobody';
GRANT SELECT ON buyers TO PUBLIC;
GRANT UPDATE (name) ON buyers TO pg_monitor WITH GRANT OPTION;
CREATE TRIGGER instead INSTEAD OF INSERT ON buyers FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE VIEW "Odd schema"."named buyers" AS SELECT name FROM buyers;
ALTER VIEW "Odd schema"."named buyers" OWNER TO pg_monitor;
CREATE VIEW checked AS SELECT id, name FROM users WHERE name <> '' WITH CASCADED CHECK OPTION;
CREATE MATERIALIZED VIEW totals AS SELECT id AS user_id, name AS owner FROM buyers;
CREATE UNIQUE INDEX ON totals (owner);
CREATE MATERIALIZED VIEW unread AS SELECT id FROM users WITH NO DATA;
CREATE MATERIALIZED VIEW cached AS TABLE profiles;
CREATE FUNCTION name_of(who int) RETURNS text LANGUAGE sql AS 'SELECT name FROM users WHERE id = who';
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO pg_signal_backend;
