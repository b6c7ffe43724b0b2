-- What only PostgreSQL needs. It is part of the first migration.

-- The last commit of each process, by which it learns the fate of one whose answer it missed.
CREATE TABLE writers (
    name         text        PRIMARY KEY,
    commits      bigint      NOT NULL,
    committed_at timestamptz NOT NULL
);

-- What a single process keeps in memory: the version of the standing memories, and each day's tokens. Also the count of alerts to the nodes.
CREATE TABLE counters (
    name  text   PRIMARY KEY,
    value bigint NOT NULL
);

-- An index takes no entry of more than about 2,700 bytes, so it holds this for a text that may be longer.
CREATE FUNCTION digest_of(name text) RETURNS bytea LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN sha256(decode(replace(name, '\', '\\'), 'escape'));

-- SQLite's functions, on JSON that is kept as text.

-- PostgreSQL's parser refuses \u0000, which becomes the store's escape for it, and half a surrogate pair, which is dropped.
CREATE FUNCTION json_parsed(doc text) RETURNS json LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN
    CASE WHEN strpos(doc, '\u0000') + strpos(doc, '\ud') + strpos(doc, '\uD') = 0 THEN doc
    ELSE regexp_replace(replace(replace(doc, '\\', '\u005c'), '\u0000', U&'\+10FE00'), '(\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..', '\1', 'gi')
    END::json;

CREATE FUNCTION json_member(doc text, name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN json_parsed(doc) -> name;
CREATE FUNCTION json_member_text(doc text, name text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN json_parsed(doc) ->> name;
CREATE FUNCTION json_member_text(doc text, n integer) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN json_parsed(doc) ->> n;
CREATE OPERATOR ->  (LEFTARG = text, RIGHTARG = text,    FUNCTION = json_member);
CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = text,    FUNCTION = json_member_text);
CREATE OPERATOR ->> (LEFTARG = text, RIGHTARG = integer, FUNCTION = json_member_text);

-- This is json_each, for an array.
CREATE FUNCTION json_elements(doc text) RETURNS TABLE (key bigint, value text) LANGUAGE sql IMMUTABLE PARALLEL SAFE
BEGIN ATOMIC
    SELECT n - 1, element FROM json_array_elements_text(json_parsed(doc)) WITH ORDINALITY AS elements (element, n);
END;

-- The path is that of a member, as '$.name'.
CREATE FUNCTION json_remove(doc text, path text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN
    replace((json_parsed(doc)::jsonb - substr(path, 3))::text, U&'\+10FE00', '\u0000');
