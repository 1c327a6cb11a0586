package database

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"time"
)

// session is one connection with its prepared statements.
type session struct {
	conn       *sql.Conn
	statements map[string]*sql.Stmt
}

func (db *DB) connect() (*session, error) {
	conn, err := db.pool.Conn(context.Background())
	if err != nil {
		return nil, err
	}
	return &session{conn: conn, statements: map[string]*sql.Stmt{}}, nil
}

func (s *session) close() {
	for _, statement := range s.statements {
		_ = statement.Close()
	}
	_ = s.conn.Close()
}

// Tx is a run of steps. After a failed step the others do nothing and return zero values;
// DB.Change or DB.Read then reports the failure.
type Tx struct {
	*session
	err error
	// Erased has deleted text removed from the disk at the end.
	Erased bool
}

// Args are the values of a statement's parameters.
type Args []any

func (tx *Tx) statement(query string) *sql.Stmt {
	statement := tx.statements[query]
	if statement == nil && tx.err == nil {
		if statement, tx.err = tx.conn.PrepareContext(context.Background(), query); tx.err == nil {
			tx.statements[query] = statement
		}
	}
	return statement
}

// Exec returns the number of rows changed and the id of the last row inserted.
func (tx *Tx) Exec(query string, values ...any) (changed, id int64) {
	statement := tx.statement(query)
	if tx.err != nil {
		return 0, 0
	}
	var result sql.Result
	if result, tx.err = statement.ExecContext(context.Background(), values...); tx.err != nil {
		return 0, 0
	}
	changed, _ = result.RowsAffected() // this driver always knows both
	id, _ = result.LastInsertId()
	return changed, id
}

// Each scans every row into the targets and then calls row.
func (tx *Tx) Each(query string, values Args, row func(), targets ...any) {
	statement := tx.statement(query)
	if tx.err != nil {
		return
	}
	rows, err := statement.QueryContext(context.Background(), values...)
	if tx.err = err; err != nil {
		return
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if tx.err = rows.Scan(targets...); tx.err != nil {
			return
		}
		row()
	}
	tx.err = rows.Err()
}

// Scan reads a query of at most one row, and reports whether there was one.
func (tx *Tx) Scan(query string, values Args, targets ...any) (found bool) {
	tx.Each(query, values, func() { found = true }, targets...)
	return found
}

// Millis stores a time as Unix milliseconds, and the zero time as 0.
type Millis time.Time

// Value implements driver.Valuer.
func (m Millis) Value() (driver.Value, error) {
	if time.Time(m).IsZero() {
		return int64(0), nil
	}
	return time.Time(m).UnixMilli(), nil
}

// Scan implements sql.Scanner.
func (m *Millis) Scan(column any) error {
	number, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a stored time is a %T", column)
	}
	if *m = (Millis{}); number != 0 {
		*m = Millis(time.UnixMilli(number))
	}
	return nil
}

// First is the result of a query for one row.
func First[T any](found []T) (item T, ok bool) {
	if len(found) == 0 {
		return item, false
	}
	return found[0], true
}

// View is the database as one package of queries sees it, whose transaction is a T.
type View[T ~struct{ *Tx }] struct{ *DB }

// Change is DB.Change.
func (v *View[T]) Change(fn func(*T)) error { return v.DB.Change(func(tx *Tx) { fn(&T{tx}) }) }

// Read is DB.Read.
func (v *View[T]) Read(fn func(*T)) error { return v.DB.Read(func(tx *Tx) { fn(&T{tx}) }) }
