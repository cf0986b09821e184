ALTER TABLE threads ADD COLUMN turns INTEGER NOT NULL DEFAULT 0;
-- The runtime that took the thread's latest question.
ALTER TABLE threads ADD COLUMN owner TEXT;
UPDATE threads SET turns = (
    SELECT count(*) FROM records WHERE user = threads.user AND thread = threads.id AND body LIKE '{"asked":%'
);

-- One runtime's totals for a user's day, in picodollars. `held` is the worst case of its calls in flight.
CREATE TABLE spend (
    day TEXT NOT NULL,
    user TEXT NOT NULL,
    owner TEXT NOT NULL,
    spent INTEGER NOT NULL,
    held INTEGER NOT NULL,
    PRIMARY KEY (day, user, owner)
) STRICT, WITHOUT ROWID;

-- Models that have no price, and have reported a cost.
CREATE TABLE charging_models (model TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- Asks the thread's owner to cancel the task whose first event has this `seq`.
CREATE TABLE cancellations (
    user TEXT NOT NULL,
    thread TEXT NOT NULL,
    seq INTEGER NOT NULL,
    PRIMARY KEY (user, thread)
) STRICT, WITHOUT ROWID;
