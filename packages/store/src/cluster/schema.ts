/**
 * The tables through which masters act as one.
 *
 * Whoever adds to the feed holds the lock on the head's only row until commit, so rows become visible in the order of
 * their numbers and a cursor misses none. Each such write is one statement: a master that is cut off midway holds no
 * lock. Numbers keep up with the clock in milliseconds, so that they still grow after a backup is restored.
 */
const FIRST = `
CREATE FUNCTION cluster_now() RETURNS float8 LANGUAGE sql
  AS 'SELECT extract(epoch FROM clock_timestamp())::float8 * 1000';

CREATE TABLE cluster_head (
  is_only boolean PRIMARY KEY DEFAULT true CHECK (is_only),
  uuid text NOT NULL DEFAULT gen_random_uuid(),
  master_key text,
  seq bigint NOT NULL DEFAULT 0,
  key_salt text NOT NULL DEFAULT gen_random_uuid(),
  rotated_at float8 NOT NULL DEFAULT cluster_now()
);
INSERT INTO cluster_head DEFAULT VALUES;

CREATE TABLE cluster_feed (
  seq bigint PRIMARY KEY,
  previous bigint NOT NULL,
  messages bytea,
  key_ids text[],
  key_salt text
);
ALTER TABLE cluster_feed ALTER messages SET STORAGE EXTERNAL;

CREATE TABLE cluster_members (
  id text PRIMARY KEY,
  run text NOT NULL,
  host text NOT NULL,
  version text NOT NULL,
  started_at float8 NOT NULL,
  seen_at float8 NOT NULL,
  minions integer NOT NULL
);

CREATE TABLE minion_keys (id text PRIMARY KEY, keys jsonb NOT NULL);

CREATE TABLE minion_sessions (
  id text PRIMARY KEY,
  fingerprint text NOT NULL,
  salt text NOT NULL DEFAULT gen_random_uuid(),
  started_at float8 NOT NULL DEFAULT cluster_now(),
  clock_offset float8
);

CREATE TABLE minion_requests (
  key text PRIMARY KEY,
  run text NOT NULL,
  taken_at float8 NOT NULL DEFAULT cluster_now(),
  answer bytea
);
CREATE INDEX ON minion_requests (taken_at);

CREATE FUNCTION cluster_append(new_messages bytea, new_key_ids text[], new_salt text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  latest bigint;
  following bigint;
BEGIN
  SELECT seq INTO latest FROM cluster_head FOR UPDATE;
  following := greatest(latest + 1, cluster_now()::bigint);
  UPDATE cluster_head SET seq = following, key_salt = coalesce(new_salt, key_salt),
    rotated_at = CASE WHEN new_salt IS NULL THEN rotated_at ELSE cluster_now() END;
  INSERT INTO cluster_feed VALUES (following, latest, new_messages, new_key_ids, new_salt);
  PERFORM wake('feed');
END $$;

CREATE FUNCTION cluster_edit_keys(edits jsonb, new_salt text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
  edit record;
  edited text[] := '{}';
  revokes boolean := false;
BEGIN
  PERFORM FROM cluster_head FOR UPDATE;
  FOR edit IN SELECT * FROM jsonb_to_recordset(edits) AS given (id text, before jsonb, after jsonb) LOOP
    CONTINUE WHEN edit.before <> coalesce((SELECT keys FROM minion_keys WHERE id = edit.id), '{}');
    DELETE FROM minion_keys WHERE id = edit.id;
    INSERT INTO minion_keys SELECT edit.id, edit.after WHERE edit.after <> '{}';
    IF edit.before ? 'accepted' AND edit.before -> 'accepted' IS DISTINCT FROM edit.after -> 'accepted' THEN
      DELETE FROM minion_sessions WHERE id = edit.id;
      revokes := true;
    END IF;
    edited := edited || edit.id;
  END LOOP;
  IF edited <> '{}' THEN
    PERFORM cluster_append(NULL, edited, CASE WHEN revokes THEN new_salt END);
  END IF;
  RETURN edited;
END $$;`;

export const CLUSTER_STEPS: readonly string[] = [FIRST];
