-- When its client said that it had ended. NULL again if it is resumed.
ALTER TABLE sessions ADD COLUMN ended_at BIGINT;
-- The branch that its checkout was last seen on.
ALTER TABLE sessions ADD COLUMN branch TEXT;
-- The hooks have seen it read, edit or run something.
ALTER TABLE sessions ADD COLUMN has_used_tools BIGINT NOT NULL DEFAULT 0;
