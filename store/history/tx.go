package history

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
	err    error
	erased bool
}

// args are the values of a statement's parameters.
type args []any

func (tx *Tx) statement(query string) *sql.Stmt {
	statement := tx.statements[query]
	if statement == nil && tx.err == nil {
		if statement, tx.err = tx.conn.PrepareContext(context.Background(), query); tx.err == nil {
			tx.statements[query] = statement
		}
	}
	return statement
}

// exec returns the number of rows changed and the id of the last row inserted.
func (tx *Tx) exec(query string, values ...any) (changed, id int64) {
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

// each scans every row into the targets and then calls row.
func (tx *Tx) each(query string, values args, row func(), targets ...any) {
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

// scan reads a query of at most one row, and reports whether there was one.
func (tx *Tx) scan(query string, values args, targets ...any) (found bool) {
	tx.each(query, values, func() { found = true }, targets...)
	return found
}

// millis stores a time as Unix milliseconds, and the zero time as 0.
type millis time.Time

func (m millis) Value() (driver.Value, error) {
	if time.Time(m).IsZero() {
		return int64(0), nil
	}
	return time.Time(m).UnixMilli(), nil
}

func (m *millis) Scan(column any) error {
	number, ok := column.(int64)
	if !ok {
		return fmt.Errorf("a stored time is a %T", column)
	}
	if *m = (millis{}); number != 0 {
		*m = millis(time.UnixMilli(number))
	}
	return nil
}
