-- What the panel recorded, as JSON: for each turn, [seconds, whether later turns were seen, comment].
ALTER TABLE answers ADD COLUMN turns TEXT NOT NULL DEFAULT '{}';
