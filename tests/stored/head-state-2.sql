-- The state of a head, as the release with version 2 of the format wrote it.
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1214542445;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE deleted (highest INTEGER NOT NULL);
INSERT INTO "deleted" VALUES(0);
CREATE TABLE jobs (sequence INTEGER PRIMARY KEY, state TEXT NOT NULL, started INTEGER, ended INTEGER, allocation TEXT, submitted INTEGER NOT NULL, runtime INTEGER NOT NULL, time_limit INTEGER, cancel INTEGER, id TEXT NOT NULL, echo TEXT NOT NULL, reason TEXT, request TEXT NOT NULL, checkpoint_period INTEGER NOT NULL DEFAULT 0, saved INTEGER NOT NULL DEFAULT 0, evicted INTEGER);
INSERT INTO "jobs" VALUES(1,'completed',1798688435414629,1798688435414629,'[{"node":"n-0","tasks":1,"devices":{"0":1}}]',1798688435414629,0,NULL,NULL,'done','"submission_id":"done","entrypoint":"sleep 0","metadata":{"headroom.job":"{\"gpus\": 1}"},"runtime_env":null',NULL,'{"gpus":1}',0,0,NULL);
INSERT INTO "jobs" VALUES(2,'pending',NULL,NULL,NULL,1798688435524308,31536000000000000,NULL,NULL,'evicted','"submission_id":"evicted","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2}"},"runtime_env":null',NULL,'{"gpus":2}',0,0,1798688435741925);
INSERT INTO "jobs" VALUES(3,'pending',NULL,NULL,NULL,1798688435637448,31536000000000000,NULL,NULL,'later','"submission_id":"later","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2}"},"runtime_env":null',NULL,'{"gpus":2}',0,0,NULL);
INSERT INTO "jobs" VALUES(4,'running',1798688435741925,NULL,'[{"node":"n-0","tasks":1,"devices":{"0":1,"1":1}}]',1798688435741925,31536000000000000,NULL,NULL,'urgent','"submission_id":"urgent","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2, \"priority\": 5}"},"runtime_env":null',NULL,'{"gpus":2,"priority":5}',0,0,NULL);
CREATE TABLE use_unit (name TEXT NOT NULL);
INSERT INTO "use_unit" VALUES('none');
CREATE TABLE users (name TEXT PRIMARY KEY, as_of INTEGER NOT NULL, mean_use REAL NOT NULL) WITHOUT ROWID;
CREATE TRIGGER on_delete AFTER DELETE ON jobs BEGIN UPDATE deleted SET highest = old.sequence WHERE highest < old.sequence; END;
COMMIT;
