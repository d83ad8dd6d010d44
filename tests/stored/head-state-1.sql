-- The state of a head, as the release with version 1 of the format wrote it.
PRAGMA journal_mode = WAL;
PRAGMA application_id = 1214542445;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE deleted (highest INTEGER NOT NULL);
INSERT INTO "deleted" VALUES(6);
CREATE TABLE jobs (sequence INTEGER PRIMARY KEY, state TEXT NOT NULL, started INTEGER, ended INTEGER, allocation TEXT, submitted INTEGER NOT NULL, runtime INTEGER NOT NULL, time_limit INTEGER, cancel INTEGER, id TEXT NOT NULL, echo TEXT NOT NULL, reason TEXT, request TEXT NOT NULL);
INSERT INTO "jobs" VALUES(1,'completed',1798557991196679,1798557993196679,'[{"node":"n-0","tasks":1,"devices":{"0":1,"1":1}}]',1798557991196679,2000000,NULL,NULL,'done','"submission_id":"done","entrypoint":"sleep 2","metadata":{"headroom.job":"{\"gpus\": 2, \"user\": \"heavy\"}"},"runtime_env":null',NULL,'{"gpus":2,"user":"heavy"}');
INSERT INTO "jobs" VALUES(2,'running',1798557993196679,NULL,'[{"node":"n-0","tasks":1,"devices":{"0":1,"1":1}}]',1798557991197733,31536000000000000,NULL,NULL,'runs','"submission_id":"runs","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2, \"user\": \"other\"}"},"runtime_env":null',NULL,'{"gpus":2,"user":"other"}');
INSERT INTO "jobs" VALUES(3,'pending',NULL,NULL,NULL,1798557991198435,31536000000000000,NULL,NULL,'first','"submission_id":"first","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2, \"user\": \"heavy\"}"},"runtime_env":null',NULL,'{"gpus":2,"user":"heavy"}');
INSERT INTO "jobs" VALUES(4,'pending',NULL,NULL,NULL,1798557991199081,31536000000000000,NULL,NULL,'second','"submission_id":"second","entrypoint":"sleep inf","metadata":{"headroom.job":"{\"gpus\": 2, \"user\": \"light\"}"},"runtime_env":null',NULL,'{"gpus":2,"user":"light"}');
INSERT INTO "jobs" VALUES(5,'rejected',NULL,1798557991199861,NULL,1798557991199861,1000000,NULL,NULL,'big','"submission_id":"big","entrypoint":"sleep 1","metadata":{"headroom.job":"{\"gpus\": 3}"},"runtime_env":null','a task needs 3 GPUs and the most on any node is 2','{"gpus":3}');
CREATE TRIGGER on_delete AFTER DELETE ON jobs BEGIN UPDATE deleted SET highest = old.sequence WHERE highest < old.sequence; END;
COMMIT;
