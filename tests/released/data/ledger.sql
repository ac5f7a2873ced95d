PRAGMA journal_mode = wal;
PRAGMA application_id = 1195591244;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE calls (
        id INTEGER PRIMARY KEY,
        session_id INTEGER NOT NULL REFERENCES sessions,
        outcome_id INTEGER NOT NULL REFERENCES outcomes,
        time REAL NOT NULL, is_call INTEGER NOT NULL, latency_ms REAL NOT NULL,
        server_tokens INTEGER NOT NULL, minified_tokens INTEGER NOT NULL,
        full_tokens INTEGER NOT NULL, delivered_tokens INTEGER NOT NULL
    );
INSERT INTO "calls" VALUES(1,1,1,1.79821514142180395121e+09,0,0.0,100,100,142,142);
INSERT INTO "calls" VALUES(2,1,2,1.79821514243773746487e+09,1,1.01320522100002108345e+03,1480,896,308,340);
INSERT INTO "calls" VALUES(3,1,3,1.79821514253095364574e+09,1,8.56167949999644406489e+01,1480,896,308,39);
INSERT INTO "calls" VALUES(4,1,4,1.79821514255467772487e+09,1,1.83142350000480291782e+01,1534,928,346,210);
INSERT INTO "calls" VALUES(5,1,4,1.79821514256941199305e+09,1,1.17784149999806686537e+01,1534,928,346,164);
INSERT INTO "calls" VALUES(6,1,5,1.7982151425722470283e+09,1,2.82038999898759357165e-01,0,0,378,378);
INSERT INTO "calls" VALUES(7,1,6,1.79821514257345652573e+09,1,7.6563999982681707479e-02,46,46,46,46);
INSERT INTO "calls" VALUES(8,2,1,1.79821514288250088693e+09,0,0.0,100,100,142,142);
INSERT INTO "calls" VALUES(9,2,7,1.79821514359619140628e+09,1,710.481714000025,538,424,381,413);
INSERT INTO "calls" VALUES(10,2,4,1.7982151436896533966e+09,1,8.55820900000026085763e+01,469,375,362,131);
INSERT INTO "calls" VALUES(11,2,5,1.79821514369231700899e+09,1,4.59892999970179516822e-01,0,0,394,394);
INSERT INTO "calls" VALUES(12,2,6,1.79821514369430303578e+09,1,8.37470000760731636546e-02,46,46,46,46);
INSERT INTO "calls" VALUES(13,3,1,1.79821514400332331659e+09,0,0.0,100,100,142,142);
INSERT INTO "calls" VALUES(14,3,8,1.79821514504793572423e+09,1,1.0407702590000553755e+03,2376,1606,641,673);
INSERT INTO "calls" VALUES(15,3,9,1.79821514514536213869e+09,1,91.4901319999899,2374,1604,640,241);
INSERT INTO "calls" VALUES(16,3,10,1.79821514514760494229e+09,1,5.39842999955908453557e-01,0,0,674,674);
INSERT INTO "calls" VALUES(17,3,6,1.79821514514937376982e+09,1,8.2173999999213265255e-02,46,46,46,46);
CREATE TABLE outcomes (
        id INTEGER PRIMARY KEY,
        server TEXT NOT NULL, tool TEXT NOT NULL, encoding TEXT NOT NULL, reason TEXT NOT NULL,
        tokenizer TEXT NOT NULL,
        UNIQUE (server, tool, encoding, reason, tokenizer)
    );
INSERT INTO "outcomes" VALUES(1,'depot','','listing','','o200k_base');
INSERT INTO "outcomes" VALUES(2,'depot','jobs','factored','','o200k_base');
INSERT INTO "outcomes" VALUES(3,'depot','jobs','unchanged','','o200k_base');
INSERT INTO "outcomes" VALUES(4,'depot','jobs','delta','','o200k_base');
INSERT INTO "outcomes" VALUES(5,'depot','jobs','recovery','','o200k_base');
INSERT INTO "outcomes" VALUES(6,'depot','note','none','no_data','o200k_base');
INSERT INTO "outcomes" VALUES(7,'depot','jobs','plain','','o200k_base');
INSERT INTO "outcomes" VALUES(8,'depot','graph','graph','','o200k_base');
INSERT INTO "outcomes" VALUES(9,'depot','graph','delta','','o200k_base');
INSERT INTO "outcomes" VALUES(10,'depot','graph','recovery','','o200k_base');
CREATE TABLE quarters (
        quarter INTEGER NOT NULL, session_id INTEGER NOT NULL REFERENCES sessions,
        started REAL NOT NULL, row_count INTEGER NOT NULL, calls INTEGER NOT NULL,
        server_tokens INTEGER NOT NULL, minified_tokens INTEGER NOT NULL,
        delivered_tokens INTEGER NOT NULL, latency_ms REAL NOT NULL,
        PRIMARY KEY (quarter, session_id)
    ) WITHOUT ROWID;
INSERT INTO "quarters" VALUES(1998016,1,1.79821514142180395121e+09,7,6,6174,3794,1319,1.129273268999895663e+03);
INSERT INTO "quarters" VALUES(1998016,2,1.79821514288250088693e+09,5,4,1153,945,1126,7.96607444000073883216e+02);
INSERT INTO "quarters" VALUES(1998016,3,1.79821514400332331659e+09,5,4,4896,3356,1776,1.13288240800000039598e+03);
CREATE TABLE sessions (
        id INTEGER PRIMARY KEY,
        session TEXT NOT NULL, client TEXT NOT NULL, server TEXT NOT NULL,
        UNIQUE (session, client, server)
    );
INSERT INTO "sessions" VALUES(1,'ebf883e246381264','test','depot');
INSERT INTO "sessions" VALUES(2,'fc533b7050961898','test','depot');
INSERT INTO "sessions" VALUES(3,'ac035df9bfd2028e','test','depot');
CREATE INDEX calls_by_outcome ON calls (
        outcome_id, time, is_call,
        server_tokens, minified_tokens, full_tokens, delivered_tokens, latency_ms
    );
CREATE INDEX calls_by_session ON calls (
        session_id, outcome_id, time, is_call,
        server_tokens, minified_tokens, full_tokens, delivered_tokens, latency_ms
    );
CREATE VIEW ledger AS
        SELECT time, session, client, sessions.server, tool, encoding, reason, latency_ms,
            tokenizer, server_tokens, minified_tokens, full_tokens, delivered_tokens
        FROM calls
        JOIN sessions ON sessions.id = session_id
        JOIN outcomes ON outcomes.id = outcome_id;
CREATE TRIGGER call_added AFTER INSERT ON calls BEGIN
        INSERT INTO quarters VALUES (
            CAST(new.time AS INTEGER) / 900, new.session_id, new.time, 1, new.is_call,
            new.server_tokens, new.minified_tokens, new.delivered_tokens, new.latency_ms
        ) ON CONFLICT (quarter, session_id) DO UPDATE SET
            started = min(started, new.time),
            row_count = row_count + 1,
            calls = calls + new.is_call,
            server_tokens = server_tokens + new.server_tokens,
            minified_tokens = minified_tokens + new.minified_tokens,
            delivered_tokens = delivered_tokens + new.delivered_tokens,
            latency_ms = latency_ms + new.latency_ms;
    END;
CREATE TRIGGER call_deleted AFTER DELETE ON calls BEGIN
        UPDATE quarters SET
            row_count = row_count - 1,
            calls = calls - old.is_call,
            server_tokens = server_tokens - old.server_tokens,
            minified_tokens = minified_tokens - old.minified_tokens,
            delivered_tokens = delivered_tokens - old.delivered_tokens,
            latency_ms = latency_ms - old.latency_ms
        WHERE quarter = CAST(old.time AS INTEGER) / 900
            AND session_id = old.session_id;
    END;
CREATE TRIGGER quarter_emptied AFTER UPDATE ON quarters WHEN new.row_count = 0 BEGIN
        DELETE FROM quarters WHERE quarter = new.quarter AND session_id = new.session_id;
    END;
COMMIT;
