-- Which archive this is. Redis holds the same id once a match has left it.
CREATE TABLE archive (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    id text NOT NULL
);

-- The collation "C" sorts ids as Redis does, so a history has one order in both.
CREATE TABLE matches (
    id text COLLATE "C" PRIMARY KEY,
    started_at timestamptz NOT NULL,
    ended_at timestamptz NOT NULL,
    ranked boolean NOT NULL,
    friendly_because text,
    winner smallint NOT NULL,
    reason text NOT NULL,
    uncounted text,
    first_id text COLLATE "C" NOT NULL,
    first_rating bigint NOT NULL,
    first_trophies bigint NOT NULL,
    first_provisional boolean NOT NULL,
    first_rating_change integer NOT NULL,
    first_trophy_change integer NOT NULL,
    first_has_result boolean NOT NULL,
    second_id text COLLATE "C" NOT NULL,
    second_rating bigint NOT NULL,
    second_trophies bigint NOT NULL,
    second_provisional boolean NOT NULL,
    second_rating_change integer NOT NULL,
    second_trophy_change integer NOT NULL,
    second_has_result boolean NOT NULL,
    voided_at timestamptz,
    voided_entry text,
    actions text NOT NULL,
    timeline bytea
);
CREATE INDEX matches_by_end ON matches (ended_at, id);
CREATE INDEX matches_by_first ON matches (first_id, ended_at, id);
CREATE INDEX matches_by_second ON matches (second_id, ended_at, id);
CREATE INDEX matches_by_void ON matches (voided_at) WHERE voided_at IS NOT NULL;

CREATE VIEW results AS
SELECT first_id AS player, id AS match, 0 AS seat, second_id AS opponent, ended_at, winner = 0 AS won,
    ranked AND uncounted IS NULL AS counted, voided_at IS NOT NULL AS voided,
    first_rating_change AS rating_change, first_trophy_change AS trophy_change
FROM matches WHERE first_has_result
UNION ALL
SELECT second_id, id, 1, first_id, ended_at, winner = 1,
    ranked AND uncounted IS NULL, voided_at IS NOT NULL,
    second_rating_change, second_trophy_change
FROM matches WHERE second_has_result;

CREATE TABLE account_statuses (
    player text COLLATE "C" PRIMARY KEY,
    seen_at timestamptz NOT NULL,
    deleted boolean NOT NULL,
    banned boolean NOT NULL,
    banned_since timestamptz,
    banned_until timestamptz,
    ban_reason text
);
