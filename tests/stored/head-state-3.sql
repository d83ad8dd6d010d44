-- The state of a head, as the release with version 3 of the format wrote it.
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1214542445;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE jobs (sequence INTEGER PRIMARY KEY, state TEXT NOT NULL, started INTEGER, ended INTEGER, allocation TEXT, submitted INTEGER NOT NULL, runtime INTEGER NOT NULL, time_limit INTEGER, cancel INTEGER, id TEXT NOT NULL, echo TEXT NOT NULL, reason TEXT, request TEXT NOT NULL, checkpoint_period INTEGER NOT NULL DEFAULT 0, saved INTEGER NOT NULL DEFAULT 0, evicted INTEGER, eligible INTEGER, requeued INTEGER, deadline INTEGER, ending TEXT, verdicts TEXT);
INSERT INTO jobs VALUES(1,'cancelled',1798711881127824,1798711881141784,'[{"node":"n-0","tasks":1,"devices":{"0":1,"1":1}}]',1798711881127824,3600000000,NULL,NULL,'stopped','"submission_id":"stopped","entrypoint":"sleep 3600","metadata":{"headroom.job":"{\"gpus\": 2}"},"runtime_env":null',NULL,'{"gpus":2}',0,0,NULL,1798711881127824,NULL,NULL,'',NULL);
INSERT INTO jobs VALUES(2,'running',1798711881133113,NULL,'[{"node":"n-1","tasks":1,"devices":{"0":1,"1":1}}]',1798711881133113,3900000000,NULL,NULL,'runs','"submission_id":"runs","entrypoint":"sleep 3600","metadata":{"headroom.job":"{\"gpus\": 2, \"checkpoint\": \"10m\", \"checkpoint_cost\": \"1m\"}"},"runtime_env":null',NULL,'{"gpus":2,"checkpoint":"10m","checkpoint_cost":"1m"}',660000000,0,NULL,1798711881133113,NULL,NULL,'',NULL);
INSERT INTO jobs VALUES(3,'pending',NULL,NULL,NULL,1798711881137096,3600000000,NULL,NULL,'waits','"submission_id":"waits","entrypoint":"sleep 3600","metadata":{"headroom.job":"{\"gpus\": 2, \"tasks\": 3, \"after\": \"afterok:runs\"}"},"runtime_env":null',NULL,'{"gpus":2,"tasks":3,"after":"afterok:runs"}',0,0,NULL,NULL,NULL,NULL,'','open');
CREATE TABLE deleted (highest INTEGER NOT NULL);
INSERT INTO deleted VALUES(0);
CREATE TABLE users (name TEXT PRIMARY KEY, as_of INTEGER NOT NULL, mean_use REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE use_unit (name TEXT NOT NULL);
INSERT INTO use_unit VALUES('none');
CREATE TABLE clock (origin INTEGER);
INSERT INTO clock VALUES(1798711879819506);
CREATE TRIGGER on_delete AFTER DELETE ON jobs BEGIN UPDATE deleted SET highest = old.sequence WHERE highest < old.sequence; END;
COMMIT;
