/**
 * Each entry takes the format one version further. Released entries never change. Times are milliseconds since the
 * epoch, and keys sort by their bytes, as in SQLite.
 */
export const STORE_MIGRATIONS = [
  `CREATE TABLE jobs (
     jid text COLLATE "C" PRIMARY KEY,
     created_at bigint NOT NULL,
     load bytea NOT NULL,
     minions bytea NOT NULL
   );
   CREATE INDEX jobs_by_age ON jobs (created_at);
   CREATE TABLE returns (
     jid text COLLATE "C" NOT NULL REFERENCES jobs ON DELETE CASCADE,
     minion text COLLATE "C" NOT NULL,
     received_at bigint NOT NULL,
     failed boolean NOT NULL,
     result bytea NOT NULL,
     PRIMARY KEY (jid, minion)
   );
   CREATE TABLE deliveries (
     jid text COLLATE "C" NOT NULL REFERENCES jobs ON DELETE CASCADE,
     minion text COLLATE "C" NOT NULL,
     deadline bigint NOT NULL,
     state text NOT NULL CHECK (state IN ('waiting', 'taken', 'expired')),
     PRIMARY KEY (jid, minion)
   );
   CREATE INDEX deliveries_by_minion ON deliveries (minion);
   CREATE TABLE minions (
     id text COLLATE "C" PRIMARY KEY,
     key_fingerprint text NOT NULL,
     protocol integer NOT NULL,
     grains bytea,
     pillar bytea,
     mine bytea
   );
   CREATE TABLE tokens (hash text COLLATE "C" PRIMARY KEY, expires_at bigint NOT NULL, data bytea NOT NULL);
   CREATE INDEX tokens_by_expiry ON tokens (expires_at);
   CREATE TABLE documents (
     kind text COLLATE "C" NOT NULL,
     key text COLLATE "C" NOT NULL,
     json text NOT NULL,
     writer xid8 NOT NULL DEFAULT pg_current_xact_id(),
     PRIMARY KEY (kind, key)
   );
   CREATE INDEX documents_by_writer ON documents (kind, writer);
   CREATE TABLE log (
     seq bigint PRIMARY KEY,
     stream text COLLATE "C" NOT NULL,
     tag text NOT NULL,
     at bigint NOT NULL,
     body bytea NOT NULL
   );
   CREATE INDEX log_by_stream ON log (stream, seq);
   CREATE TABLE log_cursors (
     stream text COLLATE "C" NOT NULL,
     follower text COLLATE "C" NOT NULL,
     seq bigint NOT NULL,
     PRIMARY KEY (stream, follower)
   );
   CREATE TABLE log_head (seq bigint NOT NULL, bytes bigint NOT NULL);
   INSERT INTO log_head VALUES (0, 0);
   CREATE SEQUENCE lease_tokens;
   CREATE TABLE leases (
     name text COLLATE "C" PRIMARY KEY,
     member text NOT NULL,
     process text NOT NULL,
     token bigint NOT NULL,
     expires_at timestamptz NOT NULL
   );
   CREATE FUNCTION holds(held bigint) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN
     PERFORM FROM leases WHERE token = held FOR SHARE;
     IF NOT FOUND THEN RAISE 'the lease has moved to another master' USING ERRCODE = 'BR001'; END IF;
     RETURN true;
   END $$;`,
];
