-- What depends on the columns $2 of the tables $1, in the order in which it can be created.
-- A row says what it is, its definition, how to drop it and make it again if
-- widening needs that, and whether it is in the way of widening for good.
WITH RECURSIVE moved (rel, att, narrow) AS (
  SELECT attrelid, attnum, atttypid IN ('int2'::regtype, 'int4'::regtype)
  FROM unnest($1::text[], $2::text[]) named (tab, col) JOIN pg_attribute ON attrelid = tab::regclass AND attname = col
  UNION
  SELECT inhrelid, child.attnum, narrow
  FROM moved JOIN pg_inherits ON inhparent = rel
  JOIN pg_attribute parent ON (parent.attrelid, parent.attnum) = (rel, att)
  JOIN pg_attribute child ON (child.attrelid, child.attname) = (inhrelid, parent.attname)

), reads (reader, rel, att) AS (
  SELECT ev_class, refobjid, refobjsubid FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
  WHERE rulename = '_RETURN' AND refclassid = 'pg_class'::regclass AND refobjid <> ev_class

), paths (rel, depth, remade) AS (
  SELECT reader, 1, narrow AND reads.att = moved.att FROM moved JOIN reads ON reads.rel = moved.rel AND reads.att IN (0, moved.att)
  UNION
  SELECT reader, depth + 1, remade FROM paths JOIN reads USING (rel) WHERE depth < 100

), views AS (
  SELECT rel, max(depth) AS depth, bool_or(remade) AS remade FROM paths GROUP BY rel

), objects AS (
  SELECT classid, objid, objsubid, max(depth) AS depth, bool_or(remade) AS remade, bool_or(on_view) AS on_view FROM (
    SELECT 'pg_class'::regclass::oid, rel, 0, depth, remade, false FROM views
    UNION ALL
    SELECT classid, objid, objsubid, 1000, narrow, false
    FROM moved JOIN pg_depend ON (refclassid, refobjid, refobjsubid) = ('pg_class'::regclass, rel, att)
    UNION ALL
    SELECT tableoid, oid, 0, 1000, false, false FROM pg_trigger WHERE tgrelid IN (SELECT rel FROM moved)
    UNION ALL
    SELECT classid, objid, objsubid, 1000, true, true
    FROM views JOIN pg_class c ON c.oid = rel JOIN pg_type y ON y.oid = reltype
    JOIN pg_depend ON (refclassid, refobjid) IN ((c.tableoid, c.oid), (y.tableoid, y.oid), (y.tableoid, typarray))
    WHERE remade AND deptype <> 'i' AND NOT (classid = c.tableoid AND objid IN (SELECT rel FROM views))
  ) found (classid, objid, objsubid, depth, remade, on_view)
  -- A partition's copy of an index, constraint or trigger follows the original.
  WHERE NOT EXISTS (SELECT FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (found.classid, found.objid, 'P'))
  GROUP BY 1, 2, 3

), described AS (
  SELECT o.*, id.identity, replace(upper(id.type), ' OBJECT', '') AS keyword, c.relkind,
    CASE WHEN c.relkind IN ('v', 'm') THEN
           format(E'CREATE %s %s%s%s AS\n%s%s', upper(id.type), id.identity, ' WITH (' || array_to_string(c.reloptions, ', ') || ')',
             (SELECT ' TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = c.reltablespace),
             rtrim(pg_get_viewdef(c.oid), ';'), CASE WHEN NOT c.relispopulated THEN ' WITH NO DATA' END)
         WHEN c.relkind IN ('i', 'I') THEN pg_get_indexdef(c.oid)
         WHEN k.oid IS NOT NULL THEN pg_get_constraintdef(k.oid)
         WHEN t.oid IS NOT NULL THEN pg_get_triggerdef(t.oid)
         WHEN r.oid IS NOT NULL THEN rtrim(pg_get_ruledef(r.oid), ';')
         WHEN id.type = 'statistics object' THEN pg_get_statisticsobjdef(objid)
         WHEN a.attgenerated = '' THEN
           format('ALTER TABLE %s ALTER %I SET DEFAULT %s', adrelid::regclass, a.attname, pg_get_expr(adbin, adrelid))
         WHEN p.oid IS NOT NULL THEN
           format('CREATE POLICY %s AS %s FOR %s TO %s%s%s', id.identity, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
             CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
             (SELECT string_agg(CASE WHEN who = 0 THEN 'PUBLIC' ELSE who::regrole::text END, ', ') FROM unnest(polroles) who),
             ' USING (' || pg_get_expr(polqual, polrelid) || ')', ' WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
         WHEN c.relkind = 'S' THEN ''
    END AS definition,
    remade AND (c.relkind IN ('v', 'm') OR id.type IN ('trigger', 'rule', 'policy')) IS TRUE AS dropped
  FROM objects o CROSS JOIN pg_identify_object(classid, objid, objsubid) id
  LEFT JOIN pg_class c ON (c.tableoid, c.oid) = (classid, objid)
  LEFT JOIN pg_constraint k ON (k.tableoid, k.oid) = (classid, objid)
  LEFT JOIN pg_trigger t ON (t.tableoid, t.oid) = (classid, objid)
  LEFT JOIN pg_rewrite r ON (r.tableoid, r.oid) = (classid, objid)
  LEFT JOIN pg_policy p ON (p.tableoid, p.oid) = (classid, objid)
  LEFT JOIN pg_attrdef f ON (f.tableoid, f.oid) = (classid, objid)
  LEFT JOIN pg_attribute a ON (a.attrelid, a.attnum) = (adrelid, adnum)
  -- Foreign keys, views' own rules and partition keys are dealt with elsewhere.
  WHERE (k.contype IN ('f', 'n') OR t.tgisinternal OR r.rulename = '_RETURN' OR c.relkind = 'p' AND objsubid = 0) IS NOT TRUE

), extras (classid, objid, rank, statement) AS (
  SELECT classid, objid, 1, format('ALTER TABLE %s OWNER TO %s', identity, relowner::regrole)
  FROM described d JOIN pg_class c ON c.oid = objid WHERE d.relkind IN ('v', 'm')
  UNION
  -- Default privileges would give the new view rights that the old one lacked.
  SELECT classid, objid, 2, format('REVOKE ALL ON %s FROM %s', identity, CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
  FROM described d JOIN pg_class c ON c.oid = objid, pg_default_acl, aclexplode(defaclacl)
  WHERE d.relkind IN ('v', 'm') AND defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace) AND grantee <> relowner
  UNION
  SELECT classid, objid, 3, format('GRANT %s ON %s TO %s%s', string_agg(privilege_type || on_column, ', ' ORDER BY privilege_type, on_column), identity,
    CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
  FROM described d JOIN pg_class c ON c.oid = objid,
    LATERAL (SELECT '', relacl UNION ALL SELECT format(' (%I)', attname), attacl FROM pg_attribute WHERE attrelid = c.oid) rights (on_column, acl),
    aclexplode(acl)
  WHERE d.relkind IN ('v', 'm') AND grantee <> relowner GROUP BY classid, objid, identity, grantee, is_grantable
  UNION
  SELECT classid, objid, 4, format('COMMENT ON %s %s IS %L', CASE WHEN n.objsubid = 0 THEN keyword ELSE 'COLUMN' END,
    (pg_identify_object(classid, objid, n.objsubid)).identity, description)
  FROM described JOIN pg_description n ON (classoid, objoid) = (classid, objid)
  UNION
  SELECT t.tableoid, t.oid, 5, format('ALTER TABLE ONLY %s %s TRIGGER %I', same.tgrelid::regclass,
    CASE same.tgenabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, t.tgname)
  FROM pg_trigger t JOIN pg_trigger same ON same.tgname = t.tgname AND t.tgrelid IN (same.tgrelid, pg_partition_root(same.tgrelid))
  WHERE same.tgenabled <> 'O' AND t.oid IN (SELECT objid FROM described)
  UNION
  SELECT tableoid, oid, 5, format('ALTER TABLE %s %s RULE %I', ev_class::regclass,
    CASE ev_enabled WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, rulename)
  FROM pg_rewrite WHERE ev_enabled <> 'O'
)
SELECT pg_describe_object(classid, objid, objsubid), COALESCE(definition, ''),
  CASE WHEN dropped THEN format('DROP %s %s', keyword, identity) ELSE '' END,
  CASE WHEN dropped OR on_view THEN concat_ws(E';\n', definition,
    (SELECT string_agg(statement, E';\n' ORDER BY rank, statement) FROM extras e WHERE (e.classid, e.objid) = (d.classid, d.objid))) ELSE '' END,
  CASE WHEN relkind = 'm' AND NOT dropped AND (SELECT relispopulated FROM pg_class WHERE oid = objid)
    THEN 'REFRESH MATERIALIZED VIEW ' || identity ELSE '' END,
  remade AND definition IS NULL
FROM described d ORDER BY depth, 1
