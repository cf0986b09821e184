-- `user` is '' for a host with one user. Times are milliseconds since the Unix epoch.
CREATE TABLE threads (
    user TEXT NOT NULL,
    id TEXT NOT NULL,
    title TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (user, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE records (
    user TEXT NOT NULL,
    thread TEXT NOT NULL,
    -- Counts from 0 with no gaps, so two writers of one thread collide instead of interleaving.
    position INTEGER NOT NULL,
    -- The `seq` of the record's event. Text deltas take the numbers between records.
    seq INTEGER NOT NULL,
    at INTEGER NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (user, thread, position)
) STRICT;
