package store

import (
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	gotoken "go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/clawgate/clawgate/internal/emulator/postgres"
)

// constantStatements returns those that the package's source hands to a function, with their places.
func constantStatements(t *testing.T) map[string]gotoken.Position {
	names, _ := filepath.Glob("*.go")
	set := gotoken.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") || name == "move.go" || name == "rights.go" || strings.HasPrefix(name, "postgres") { // the others speak to one database
			continue
		}
		file, err := parser.ParseFile(set, name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	// Without its imports the package has errors, but its constants are still worked out.
	info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check("store", set, files, info)
	statement, elsewhere := regexp.MustCompile(`^\s*(SELECT|INSERT|UPDATE|DELETE|WITH) `), regexp.MustCompile(`sqlite_|pragma_|@\w|IN (own_|shared_|batch)|%d`)
	found := map[string]gotoken.Position{}
	for _, file := range files {
		for node := range ast.Preorder(file) {
			call, ok := node.(*ast.CallExpr)
			for i := 0; ok && i < len(call.Args); i++ {
				if value := info.Types[call.Args[i]].Value; value != nil && value.Kind() == constant.String {
					if sql := constant.StringVal(value); statement.MatchString(sql) && !elsewhere.MatchString(sql) {
						found[sql] = set.Position(call.Pos())
					}
				}
			}
		}
	}
	return found
}

func TestPostgreSQLAcceptsEveryConstantStatement(t *testing.T) {
	forPostgres(t)
	conn, err := pgx.ConnectConfig(t.Context(), openAt(t, postgres.Database(t)).postgres.ConnConfig)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	statements := constantStatements(t)
	if len(statements) < 150 {
		t.Fatalf("only %d statements were found", len(statements))
	}
	for sql, place := range statements {
		for n := 1; strings.Contains(sql, "?"); n++ {
			sql = strings.Replace(sql, "?", fmt.Sprint("$", n), 1)
		}
		if _, err := conn.Prepare(t.Context(), "", respelled(sql)); err != nil {
			t.Errorf("%s: %v", place, err)
		}
	}
}

// sample returns a value that is 1 throughout, and so names what populate has stored.
func sample(of reflect.Type, depth int) reflect.Value {
	switch of {
	case reflect.TypeFor[Scope]():
		return reflect.ValueOf(scopeOf("1:1"))
	case reflect.TypeFor[Dimension]():
		return reflect.ValueOf(ByChat)
	case reflect.TypeFor[Collection]():
		return reflect.ValueOf(Memories)
	}
	v := reflect.New(of).Elem()
	switch kind := of.Kind(); {
	case v.CanInt():
		v.SetInt(1)
	case kind == reflect.String:
		v.SetString("1")
	case kind == reflect.Bool:
		v.SetBool(true)
	case kind == reflect.Func:
		return reflect.MakeFunc(of, func([]reflect.Value) (results []reflect.Value) {
			for result := range of.Outs() {
				results = append(results, reflect.Zero(result))
			}
			return results
		})
	case depth == 0:
	case kind == reflect.Pointer:
		v.Set(sample(of.Elem(), depth).Addr())
	case kind == reflect.Slice && of.Elem().Kind() != reflect.Uint8:
		v.Set(reflect.Append(v, sample(of.Elem(), depth)))
	case kind == reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				field.Set(sample(field.Type(), depth-1))
			}
		}
	}
	return v
}

var errSampled = errors.New("undone")

// callWithSamples calls a method of a [Tx], and undoes what it did.
func callWithSamples(s *Store, method reflect.Method) (err error) {
	_ = s.Write(func(tx *Tx) error { // a panic is the samples' fault
		args := []reflect.Value{reflect.ValueOf(tx)}
		for i := 1; i < method.Type.NumIn(); i++ {
			args = append(args, sample(method.Type.In(i), 1))
		}
		if method.Name == "AddPause" { // it tries codes until its row is new
			args[1].Interface().(*Pause).ID = 0
		}
		call := method.Func.Call
		if method.Type.IsVariadic() {
			call = method.Func.CallSlice
		}
		if results := call(args); len(results) > 0 {
			err, _ = reflect.TypeAssert[error](results[len(results)-1])
		}
		return errSampled
	})
	return err
}

// This reaches the statements that are put together as they are needed, and the types of all arguments.
func TestPostgreSQLUnderstandsEveryMethod(t *testing.T) {
	forPostgres(t)
	s := openAt(t, postgres.Database(t))
	populate(t, s, "1")
	for method := range reflect.TypeFor[*Tx]().Methods() {
		if strings.HasPrefix(method.Name, "On") {
			continue
		}
		err := callWithSamples(s, method)
		refusal, refused := errors.AsType[*pgconn.PgError](err)
		// Samples may well break a constraint.
		if refused && !strings.HasPrefix(refusal.Code, "23") || err != nil && regexp.MustCompile(`encode|argument|sql: `).MatchString(err.Error()) {
			t.Errorf("%s: %v", method.Name, err)
		}
	}
}
