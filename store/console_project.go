package store

import (
	"errors"
	"slices"
	"strings"
)

// ErrProjectExists means that the agent has another project of that name.
var ErrProjectExists = errors.New("the agent already has a project of that name")

// A ProjectID names a [Project].
type ProjectID int64

// A Project groups some of the console's threads with one agent.
type Project struct {
	ID          ProjectID
	Agent, Name string
}

// Projects returns all projects, by name.
func (r Reader) Projects() ([]*Project, error) {
	return rows[*Project](r, `SELECT * FROM console_projects ORDER BY lower(name), agent`)
}

// Project returns a project, or nil.
func (r Reader) Project(id ProjectID) (*Project, error) {
	return first(rows[*Project](r, `SELECT * FROM console_projects WHERE id = ?`, id))
}

// SaveProject renames a project or, if it has no ID, adds it and sets that.
func (tx *Tx) SaveProject(p *Project) error {
	siblings, err := rows[Project](tx.Reader, `SELECT * FROM console_projects WHERE agent = ? AND id <> ?`, p.Agent, p.ID)
	switch {
	case err != nil:
		return err
	case slices.ContainsFunc(siblings, func(other Project) bool { return strings.EqualFold(other.Name, p.Name) }):
		return ErrProjectExists
	case p.ID == 0:
		return tx.db.Table("console_projects").Create(p).Error
	}
	return tx.exec(`UPDATE console_projects SET name = ? WHERE id = ?`, p.Name, p.ID)
}

// ProjectThreads returns the names of all a project's threads.
func (r Reader) ProjectThreads(id ProjectID) ([]string, error) {
	return rows[string](r, `SELECT thread FROM console_threads WHERE project_id = ?`, id)
}

// DeleteProject deletes a project. A thread that has come into it meanwhile is then in none.
func (tx *Tx) DeleteProject(id ProjectID) error {
	if err := tx.exec(`UPDATE console_threads SET project_id = 0 WHERE project_id = ?`, id); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM console_projects WHERE id = ?`, id)
}
