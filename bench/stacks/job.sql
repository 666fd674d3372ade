CREATE TABLE item AS
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300000)
SELECT i AS id, i * 7919 % 1009 AS kind, hex(i * 2654435761) AS label FROM n;
CREATE INDEX by_label ON item(label);
SELECT count(*) FROM (SELECT kind, group_concat(label) FROM item GROUP BY kind ORDER BY 2);
SELECT sum(b.kind) FROM item a JOIN item b ON a.label = b.label WHERE a.label LIKE '%33%';
