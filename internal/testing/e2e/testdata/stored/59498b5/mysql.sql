SET NAMES utf8mb4;
CREATE TABLE `firn_marks` (
  `name` varbinary(512) NOT NULL,
  `mark` bigint NOT NULL,
  `version` bigint NOT NULL,
  `attrs` text NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
INSERT INTO firn_marks VALUES ('default/backfill/74b9fe33fdf6a41cbdb21645f4f66b05', 20, 3, '{"pending":"0","worker":"1022"}');
INSERT INTO firn_marks VALUES ('default/key/*?[_', 9, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/..', 5, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/100%2F', 7, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/Plain', 3, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/a/b', 6, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/advanced', 9007199254740993, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/halted', 1, 5, '{"halted":"66","step":"10"}');
INSERT INTO firn_marks VALUES ('default/key/it\'s "quoted" \\ <&>', 8, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-', 11, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/nearly-full', 9223372036854775797, 1, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/plain', 2, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/plain ', 4, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/key/unused', 100000, 1, '{"step":"50"}');
INSERT INTO firn_marks VALUES ('default/key/订单 🧾', 10, 2, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('default/meta', 1, 1, '{"layout":"time:41,region:5,worker:5,sequence:12,epoch=2020-01-01T00:00:00Z,tick=1ms"}');
INSERT INTO firn_marks VALUES ('default/worker/0', 1798225129612, 2, '{"holder":"vm pid 8350"}');
INSERT INTO firn_marks VALUES ('default/worker/1', 1798225134629, 1, '{"address":"ids-1.example:7442","holder":"vm pid 8357","owner":"FGEIEAYELRWOXSRV4DIX76K4NC","renewed":"1798225129629"}');
INSERT INTO firn_marks VALUES ('default/worker/1022', 0, 1, '{"aside":"true","holder":"backfill of \\"t\\".\\"sid\\""}');
INSERT INTO firn_marks VALUES ('default/worker/1023', 0, 1, '{"aside":"true","holder":"SQL function (postgres)"}');
INSERT INTO firn_marks VALUES ('default/worker/2', 1798225134656, 1, '{"holder":"vm pid 8364","owner":"MRKHIFUS546WVCOHA53SVC7NYJ","renewed":"1798225129656"}');
INSERT INTO firn_marks VALUES ('default/worker/3', 1798225134679, 1, '{"holder":"vm pid 8372","owner":"WPPCSFYSU5W4A7S3GDB3FMGDS3","pinned":"true","renewed":"1798225129679"}');
INSERT INTO firn_marks VALUES ('default/worker/4', 1798225129704, 2, '{"holder":"vm pid 8379","pinned":"true"}');
INSERT INTO firn_marks VALUES ('invoices/key/plain', 500, 1, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('invoices/meta', 1, 1, '{"layout":"time:40,shard:3,worker:7,sequence:13,epoch=2024-01-01T00:00:00Z,tick=2ms"}');
INSERT INTO firn_marks VALUES ('invoices/worker/3', 1798225130574, 2, '{"holder":"vm pid 8582"}');
