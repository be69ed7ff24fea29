-- The schema of results.sqlite. docs/database.md describes it.
PRAGMA user_version = 1;

CREATE TABLE subjects (
    subject TEXT PRIMARY KEY,
    score REAL,
    score_without_duplicates REAL,
    dominators INTEGER,
    dominator_score REAL,
    undecided_cells INTEGER NOT NULL
);

CREATE TABLE mutants (
    subject TEXT NOT NULL,
    mutant TEXT NOT NULL,
    position INTEGER, -- in each column of verdicts; NULL if it has no cells
    operator TEXT NOT NULL,
    file TEXT NOT NULL,
    line INTEGER NOT NULL,
    function TEXT NOT NULL,
    original TEXT NOT NULL,
    replacement TEXT NOT NULL,
    status TEXT NOT NULL,
    duplicate_of TEXT,
    killing_tests INTEGER,
    killing_properties INTEGER,
    reaching_tests INTEGER,
    is_dominator INTEGER,
    quality REAL,
    coverage_quality REAL,
    is_difficult_to_reach INTEGER,
    refuted_property TEXT,
    counterexample TEXT
);
CREATE INDEX mutants_by_id ON mutants (mutant, subject);
CREATE INDEX mutants_by_subject ON mutants (subject);

CREATE TABLE detectors (
    subject TEXT NOT NULL,
    detector TEXT NOT NULL,
    key TEXT NOT NULL,
    kind TEXT NOT NULL,
    set_name TEXT NOT NULL,
    pattern TEXT,
    baseline TEXT NOT NULL,
    kills INTEGER,
    score REAL,
    cost_seconds REAL,
    cost_per_kill REAL,
    column_id INTEGER, -- NULL if it has no cells
    may_vary INTEGER NOT NULL, -- its runs have threads, or are repeated
    machine TEXT, -- that measured its cost
    PRIMARY KEY (detector, subject)
) WITHOUT ROWID;
CREATE INDEX detectors_by_subject ON detectors (subject);

-- One hex digit for each mutant, two to a byte, the first in the high half. Equal columns are stored once.
CREATE TABLE verdict_columns (column_id INTEGER PRIMARY KEY, digits BLOB NOT NULL);

CREATE TABLE verdicts (
    digit TEXT PRIMARY KEY,
    verdict TEXT NOT NULL,
    killed INTEGER, -- NULL if it is undecided
    may_vary INTEGER NOT NULL -- it hangs on a clock
) WITHOUT ROWID;

-- Techniques, suites, sets of properties and pattern types.
CREATE TABLE groups (
    subject TEXT NOT NULL,
    grouping TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    size INTEGER NOT NULL,
    kills INTEGER NOT NULL,
    score REAL NOT NULL,
    dominator_score REAL,
    cost_seconds REAL,
    cost_per_kill REAL
);

-- Means over the draws, each with its 95% interval if there are several.
CREATE TABLE subsets (
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    draws INTEGER NOT NULL,
    size REAL NOT NULL, size_from REAL, size_to REAL,
    score REAL NOT NULL, score_from REAL, score_to REAL,
    cost_seconds REAL, cost_from REAL, cost_to REAL
);
CREATE TABLE subset_members (subject TEXT NOT NULL, name TEXT NOT NULL, draw INTEGER NOT NULL, detector TEXT NOT NULL);

CREATE TABLE pattern_operators (subject TEXT NOT NULL, pattern TEXT NOT NULL, operator TEXT NOT NULL, kills INTEGER NOT NULL);

CREATE TABLE operators (
    subject TEXT NOT NULL,
    operator TEXT NOT NULL,
    mutants INTEGER NOT NULL,
    killed INTEGER NOT NULL,
    score REAL,
    quality REAL,
    coverage_quality REAL,
    rank INTEGER
);

CREATE TABLE hybrid_sets (
    subject TEXT NOT NULL,
    name TEXT NOT NULL,
    size INTEGER NOT NULL,
    score REAL NOT NULL,
    cost_seconds REAL,
    optimal INTEGER NOT NULL,
    lower_bound REAL NOT NULL
);
CREATE TABLE hybrid_members (subject TEXT NOT NULL, name TEXT NOT NULL, detector TEXT NOT NULL);
CREATE TABLE fault_kills (subject TEXT NOT NULL, fault TEXT NOT NULL, detectors INTEGER NOT NULL);

CREATE VIEW cells AS
SELECT m.subject, m.mutant, d.detector, v.verdict, v.killed, v.may_vary OR d.may_vary AS may_vary
FROM mutants AS m
JOIN detectors AS d ON d.subject = m.subject
JOIN verdict_columns AS c ON c.column_id = d.column_id
JOIN verdicts AS v ON v.digit = substr(hex(substr(c.digits, m.position / 2 + 1, 1)), m.position % 2 + 1, 1);

CREATE VIEW tests AS
SELECT subject, detector, set_name, baseline, kills, score, cost_seconds, cost_per_kill FROM detectors WHERE kind = 'test';

CREATE VIEW properties AS
SELECT subject, detector, set_name, pattern, baseline, kills, score, cost_seconds, cost_per_kill FROM detectors WHERE kind = 'property';

CREATE VIEW suites AS
SELECT subject, name, size, kills, score, cost_seconds, cost_per_kill FROM groups WHERE grouping = 'set' AND kind = 'test';

CREATE VIEW property_sets AS
SELECT subject, name, size, kills, score, cost_seconds, cost_per_kill FROM groups WHERE grouping = 'set' AND kind = 'property';

CREATE VIEW patterns AS
SELECT subject, name AS pattern, size, kills, score, cost_seconds, cost_per_kill FROM groups WHERE grouping = 'pattern';

CREATE VIEW killers AS
SELECT subject, mutant, killing_tests, killing_properties FROM mutants WHERE position IS NOT NULL;

CREATE VIEW killed_by AS
SELECT
    subject,
    sum(killing_tests > 0 AND killing_properties = 0) AS tests_only,
    sum(killing_tests = 0 AND killing_properties > 0) AS properties_only,
    sum(killing_tests > 0 AND killing_properties > 0) AS both,
    sum(killing_tests = 0 AND killing_properties = 0) AS neither
FROM mutants
WHERE position IS NOT NULL AND status != 'equivalent'
GROUP BY subject;
