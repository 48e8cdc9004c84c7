"""The schema, as migrations. Append to the list, and never edit a released entry: the version is its length."""

MIGRATIONS = [
    """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE instances (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, split TEXT NOT NULL, digest TEXT NOT NULL,
        size INTEGER NOT NULL, horizon REAL NOT NULL, initial REAL NOT NULL, profile TEXT NOT NULL,
        grp INTEGER NOT NULL, reference REAL NOT NULL, reference_kind TEXT NOT NULL, family TEXT NOT NULL
    );
    CREATE TABLE instance_data (id INTEGER PRIMARY KEY REFERENCES instances, data BLOB NOT NULL);
    CREATE TABLE mechanisms (id TEXT PRIMARY KEY, source TEXT NOT NULL);
    CREATE TABLE solvers (
        id TEXT PRIMARY KEY, mechanism TEXT NOT NULL REFERENCES mechanisms, schedule TEXT NOT NULL,
        canonical TEXT NOT NULL, origin TEXT NOT NULL, generated INTEGER NOT NULL, candidate INTEGER
    );
    CREATE INDEX solvers_by_canonical ON solvers (canonical);
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY, solver TEXT NOT NULL REFERENCES solvers, instance INTEGER NOT NULL REFERENCES instances,
        seed INTEGER NOT NULL, machine TEXT NOT NULL, status TEXT NOT NULL, seconds REAL NOT NULL, objective REAL,
        trajectory TEXT NOT NULL, phases TEXT NOT NULL, error TEXT NOT NULL, made REAL NOT NULL
    );
    CREATE INDEX runs_by_case ON runs (solver, instance, seed);
    CREATE INDEX runs_by_solver ON runs (solver, id);
    CREATE TABLE lineages (id INTEGER PRIMARY KEY, parent TEXT NOT NULL, cases TEXT NOT NULL, final TEXT,
        archived INTEGER NOT NULL DEFAULT 0);
    CREATE INDEX lineages_open ON lineages (id) WHERE NOT archived;
    CREATE TABLE candidates (
        id INTEGER PRIMARY KEY AUTOINCREMENT, lineage INTEGER, agent TEXT NOT NULL, parent TEXT, solver TEXT,
        status TEXT NOT NULL DEFAULT 'pending', reason TEXT NOT NULL DEFAULT '', idea TEXT NOT NULL DEFAULT '',
        guidance TEXT NOT NULL DEFAULT '[]', cases TEXT NOT NULL DEFAULT '[]', summary TEXT NOT NULL DEFAULT '{}',
        created REAL NOT NULL, decided REAL, archived INTEGER NOT NULL DEFAULT 0
    );
    CREATE INDEX candidates_by_lineage ON candidates (lineage, agent);
    CREATE INDEX candidates_by_agent ON candidates (agent, id);
    CREATE INDEX candidates_by_status ON candidates (status);
    CREATE INDEX candidates_open ON candidates (id) WHERE NOT archived;
    CREATE TABLE prompts (
        id INTEGER PRIMARY KEY AUTOINCREMENT, candidate INTEGER NOT NULL, attempt INTEGER NOT NULL, agent TEXT NOT NULL,
        model TEXT NOT NULL, text TEXT NOT NULL, guidance TEXT NOT NULL, reply TEXT,
        truncated INTEGER NOT NULL DEFAULT 0, asked REAL NOT NULL, answered REAL,
        UNIQUE (candidate, attempt)
    );
    CREATE INDEX prompts_open ON prompts (id) WHERE reply IS NULL;
    CREATE TABLE spend (
        model TEXT PRIMARY KEY, tokens_in INTEGER NOT NULL, tokens_out INTEGER NOT NULL, estimated INTEGER NOT NULL
    );
    CREATE TABLE library (
        slot INTEGER NOT NULL, rank INTEGER NOT NULL, solver TEXT NOT NULL REFERENCES solvers, cases TEXT NOT NULL,
        debt REAL NOT NULL, PRIMARY KEY (slot, rank)
    );
    CREATE TABLE guidance (
        id INTEGER PRIMARY KEY, agent TEXT, text TEXT NOT NULL, active INTEGER NOT NULL DEFAULT 1, created REAL NOT NULL
    );
    CREATE TABLE templates (name TEXT PRIMARY KEY, text TEXT NOT NULL);
    CREATE TABLE events (id INTEGER PRIMARY KEY, time REAL NOT NULL, kind TEXT NOT NULL, text TEXT NOT NULL);
    """,
    """
    CREATE TABLE charges (
        id INTEGER PRIMARY KEY AUTOINCREMENT, model TEXT NOT NULL, candidate INTEGER,
        tokens_in INTEGER NOT NULL DEFAULT 0, tokens_out INTEGER NOT NULL DEFAULT 0,
        tokens_cached INTEGER NOT NULL DEFAULT 0, estimated INTEGER NOT NULL DEFAULT 0, cost REAL,
        most_tokens INTEGER NOT NULL DEFAULT 0, most_cost REAL, open_until REAL NOT NULL DEFAULT 0
    );
    CREATE INDEX charges_by_candidate ON charges (candidate);
    INSERT INTO charges (model, tokens_in, tokens_out, estimated, cost)
        SELECT model, tokens_in, tokens_out, estimated, (
            SELECT tokens_in / 1e6 * json_extract(price.value, '$[0]')
                + tokens_out / 1e6 * json_extract(price.value, '$[1]')
            FROM meta, json_each(meta.value, '$.prices') AS price WHERE meta.key = 'settings' AND price.key = model
        ) FROM spend;
    DROP TABLE spend;
    ALTER TABLE prompts ADD COLUMN claimed_until REAL NOT NULL DEFAULT 0;
    """,
]
