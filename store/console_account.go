package store

// An Account is the console's login.
type Account struct {
	Name string
	// Password is a slow hash, with its salt.
	Password string
}

// Account returns the console's account, or nil before its first use.
func (r Reader) Account() (*Account, error) {
	return first(rows[*Account](r, `SELECT name, password FROM console_account`))
}

// SetAccount creates or changes the account, which ends every session and code.
func (tx *Tx) SetAccount(a Account) error {
	if err := tx.DeleteAccount(); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO console_account (id, name, password) VALUES (1, ?, ?)`, a.Name, a.Password)
}

// DeleteAccount deletes the account, its sessions, and all codes.
func (tx *Tx) DeleteAccount() error {
	for _, table := range []string{"console_account", "console_sessions", "console_codes"} {
		if err := tx.exec(`DELETE FROM ` + table); err != nil {
			return err
		}
	}
	return nil
}

// AddSetupCode keeps the hash of a code that can create the account.
func (tx *Tx) AddSetupCode(code string, expires Instant) error {
	return tx.addSecret("console_codes", code, expires)
}

// HasSetupCode reports whether a code is in force.
func (r Reader) HasSetupCode(code string) (bool, error) {
	found, err := rows[string](r, `SELECT hash FROM console_codes WHERE hash = ? AND expires_at > ?`, TokenHash(code), Now())
	return len(found) > 0, err
}

// AddSession keeps the hash of a session's secret.
func (tx *Tx) AddSession(secret string, expires Instant) error {
	return tx.addSecret("console_sessions", secret, expires)
}

func (tx *Tx) addSecret(table, secret string, expires Instant) error {
	if err := tx.exec(`DELETE FROM `+table+` WHERE expires_at <= ?`, tx.Now); err != nil {
		return err
	}
	return tx.exec(`INSERT INTO `+table+` (hash, expires_at) VALUES (?, ?)`, TokenHash(secret), expires)
}

// EndSession deletes a session.
func (tx *Tx) EndSession(secret string) error {
	return tx.exec(`DELETE FROM console_sessions WHERE hash = ?`, TokenHash(secret))
}

// EndSessions signs every browser out.
func (tx *Tx) EndSessions() error { return tx.exec(`DELETE FROM console_sessions`) }

// SessionUser returns the account's name if a session is in force, and otherwise "".
func (r Reader) SessionUser(secret string) (string, error) {
	names, err := rows[string](r, `SELECT name FROM console_account, console_sessions WHERE hash = ? AND expires_at > ?`, TokenHash(secret), Now())
	if len(names) == 0 {
		return "", err
	}
	return names[0], err
}
