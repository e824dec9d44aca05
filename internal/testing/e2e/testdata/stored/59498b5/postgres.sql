SET client_encoding = 'UTF8';
SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.firn_marks (
    name text NOT NULL COLLATE pg_catalog."C",
    mark bigint NOT NULL,
    version bigint NOT NULL,
    attrs text NOT NULL
);
INSERT INTO public.firn_marks VALUES ('default/meta', 1, 1, '{"layout":"time:41,region:5,worker:5,sequence:12,epoch=2020-01-01T00:00:00Z,tick=1ms"}');
INSERT INTO public.firn_marks VALUES ('default/worker/0', 1798225125776, 2, '{"holder":"vm pid 7617"}');
INSERT INTO public.firn_marks VALUES ('default/worker/1', 1798225130801, 1, '{"address":"ids-1.example:7442","holder":"vm pid 7627","owner":"J7GZQ4WQLYOJLXDUNZQDTRWBJ4","renewed":"1798225125801"}');
INSERT INTO public.firn_marks VALUES ('default/worker/2', 1798225130846, 1, '{"holder":"vm pid 7636","owner":"6OHD5KDEABQGDSPMIPMQ56GE23","renewed":"1798225125846"}');
INSERT INTO public.firn_marks VALUES ('default/worker/3', 1798225130881, 1, '{"holder":"vm pid 7645","owner":"U7WTCE4YZASG3H3JNT7Y5K5GEX","pinned":"true","renewed":"1798225125881"}');
INSERT INTO public.firn_marks VALUES ('default/worker/4', 1798225125916, 2, '{"holder":"vm pid 7654","pinned":"true"}');
INSERT INTO public.firn_marks VALUES ('default/worker/1023', 0, 1, '{"aside":"true","holder":"SQL function (postgres)"}');
INSERT INTO public.firn_marks VALUES ('default/worker/1022', 0, 1, '{"aside":"true","holder":"backfill of \"t\".\"sid\""}');
INSERT INTO public.firn_marks VALUES ('default/backfill/ce2fdd92722b0770b1e328f0f0cf52b9', 20, 3, '{"pending":"0","worker":"1022"}');
INSERT INTO public.firn_marks VALUES ('default/key/unused', 100000, 1, '{"step":"50"}');
INSERT INTO public.firn_marks VALUES ('default/key/advanced', 9007199254740993, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/nearly-full', 9223372036854775797, 1, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/plain', 2, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/Plain', 3, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/plain ', 4, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/..', 5, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/a/b', 6, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/100%2F', 7, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/it''s "quoted" \ <&>', 8, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/*?[_', 9, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/订单 🧾', 10, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-long-', 11, 2, '{"step":"1000"}');
INSERT INTO public.firn_marks VALUES ('default/key/halted', 1, 5, '{"halted":"66","step":"10"}');
INSERT INTO public.firn_marks VALUES ('invoices/meta', 1, 1, '{"layout":"time:40,shard:3,worker:7,sequence:13,epoch=2024-01-01T00:00:00Z,tick=2ms"}');
INSERT INTO public.firn_marks VALUES ('invoices/worker/2', 1798225126948, 2, '{"holder":"vm pid 8122"}');
INSERT INTO public.firn_marks VALUES ('invoices/key/plain', 500, 1, '{"step":"1000"}');
ALTER TABLE ONLY public.firn_marks
    ADD CONSTRAINT firn_marks_pkey PRIMARY KEY (name);
