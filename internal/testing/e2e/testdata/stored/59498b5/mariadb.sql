SET NAMES utf8mb4;
CREATE TABLE `firn_marks` (
  `name` varbinary(512) NOT NULL,
  `mark` bigint(20) NOT NULL,
  `version` bigint(20) NOT NULL,
  `attrs` text NOT NULL,
  PRIMARY KEY (`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_general_ci;
INSERT INTO firn_marks VALUES ('default/backfill/d7673975f64a508998c437268fb621dc', 20, 3, '{"pending":"0","worker":"1022"}');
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
INSERT INTO firn_marks VALUES ('default/worker/0', 1798225126473, 2, '{"holder":"vm pid 7839"}');
INSERT INTO firn_marks VALUES ('default/worker/1', 1798225131494, 1, '{"address":"ids-1.example:7442","holder":"vm pid 7853","owner":"QZLJIO5WI2D6XM4KDES4ANJYSM","renewed":"1798225126494"}');
INSERT INTO firn_marks VALUES ('default/worker/1022', 0, 1, '{"aside":"true","holder":"backfill of \\"t\\".\\"sid\\""}');
INSERT INTO firn_marks VALUES ('default/worker/1023', 0, 1, '{"aside":"true","holder":"SQL function (postgres)"}');
INSERT INTO firn_marks VALUES ('default/worker/2', 1798225131523, 1, '{"holder":"vm pid 7871","owner":"6KCIDTFBK6FEHOKKNXTLC5HMUW","renewed":"1798225126523"}');
INSERT INTO firn_marks VALUES ('default/worker/3', 1798225131548, 1, '{"holder":"vm pid 7889","owner":"FPYD2QXMDMDAESVUGKRRKJ4US5","pinned":"true","renewed":"1798225126548"}');
INSERT INTO firn_marks VALUES ('default/worker/4', 1798225126574, 2, '{"holder":"vm pid 7905","pinned":"true"}');
INSERT INTO firn_marks VALUES ('invoices/key/plain', 500, 1, '{"step":"1000"}');
INSERT INTO firn_marks VALUES ('invoices/meta', 1, 1, '{"layout":"time:40,shard:3,worker:7,sequence:13,epoch=2024-01-01T00:00:00Z,tick=2ms"}');
INSERT INTO firn_marks VALUES ('invoices/worker/3', 1798225127354, 2, '{"holder":"vm pid 8230"}');
