package keyadmin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firn/firn"
	"github.com/firn/firn/internal/app/keyfile"
	"github.com/firn/firn/internal/app/keyjson"
	"github.com/firn/firn/segment"
	"github.com/firn/firn/store"
)

func inMemory(t *testing.T) *Keys {
	t.Helper()
	keys, err := segment.New(new(store.Memory), segment.WithLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { keys.Close() })
	return &Keys{"memory", inStore{keys: keys}}
}

func rowsOf(t *testing.T, file string) []keyfile.Row {
	t.Helper()
	rows, err := keyfile.Read(strings.NewReader(file), keyjson.Definition{})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// load does what 'firn keys create --file' does, and returns how many keys it created.
func load(ctx context.Context, keys *Keys, rows []keyfile.Row) (created int, err error) {
	missing, err := keys.Missing(ctx, rows)
	if err == nil {
		err = keys.CreateAll(ctx, missing, func(keyfile.Row, bool) { created++ })
	}
	return created, err
}

func numbered(format string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf(format, i)
	}
	return names
}

func list(t *testing.T, keys *Keys, l Listing) (names []string, cursor string) {
	t.Helper()
	cursor, err := keys.List(t.Context(), l, func(batch []keyjson.Key) error {
		for _, key := range batch {
			names = append(names, key.Key)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names, cursor
}

func TestCursorsListEachKeyOnceAndInOrder(t *testing.T) {
	keys, names := inMemory(t), numbered("k%03d", 250)
	if _, err := load(t.Context(), keys, rowsOf(t, "key,family\na:,yes\nk150:,yes\nz:,yes\nz:member,\n"+strings.Join(names, ",\n")+",\n")); err != nil {
		t.Fatal(err)
	}
	for _, name := range names[90:210] {
		if err := keys.SetRetired(t.Context(), name, true); err != nil {
			t.Fatal(err)
		}
	}
	want := slices.Concat([]string{"a:"}, names[:90], []string{"k150:"}, names[210:], []string{"z:"})
	for _, limits := range [][]int{{0}, {1}, {7}, {92}, {100}, {91}, {132}, {133}, {5, 120}, {3, 0}} {
		var got []string
		for call, cursor := 0, ""; call == 0 || cursor != ""; call++ {
			var part []string
			limit := limits[call%len(limits)]
			part, cursor = list(t, keys, Listing{Limit: limit, Cursor: cursor})
			if got = append(got, part...); len(part) == 0 || cursor != "" && len(part) != limit {
				t.Fatalf("a limit of %d gave %d keys and the cursor %q", limit, len(part), cursor)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("the limits %v gave %v", limits, got)
		}
	}
	if got, _ := list(t, keys, Listing{Prefix: "k", Retired: true}); !slices.Equal(got, names) {
		t.Errorf("with the retired keys it gave %v", got)
	}
	_, cursor := list(t, keys, Listing{Limit: 1})
	for _, l := range []Listing{{Cursor: "k001"}, {Cursor: cursor, Prefix: "z:"}} {
		if _, err := keys.List(t.Context(), l, nil); !errors.Is(err, firn.ErrInvalid) {
			t.Errorf("%+v gave %v", l, err)
		}
	}
}

// unending has another page after each.
type unending struct{ backend }

func (unending) browse(_ context.Context, q segment.Query) (keyjson.Page, error) {
	return keyjson.Page{Keys: []keyjson.Key{{Key: q.Cursor + "k"}}, Next: q.Cursor + "k"}, nil
}

func TestEachPageIsShownAsItComes(t *testing.T) {
	enough := errors.New("enough")
	_, err := (&Keys{backend: unending{}}).List(t.Context(), Listing{}, func(page []keyjson.Key) error {
		if len(page) != 1 || page[0].Key == "kkk" {
			return fmt.Errorf("%w at %v", enough, page[0].Key)
		}
		return nil
	})
	if !errors.Is(err, enough) || err.Error() != "enough at kkk" {
		t.Errorf("got %v", err)
	}
}

// failing creates only so many keys.
type failing struct {
	backend
	left *atomic.Int64
}

func (f failing) create(ctx context.Context, def keyjson.Definition) (bool, error) {
	if f.left.Add(-1) < 0 {
		return false, firn.ErrUnavailable
	}
	return f.backend.create(ctx, def)
}

func TestAnInterruptedFileCanBeRunAgain(t *testing.T) {
	keys, rows := inMemory(t), rowsOf(t, strings.Join(numbered("k%d", 50), "\n"))
	var left atomic.Int64
	left.Store(20)
	created, err := load(t.Context(), &Keys{backend: failing{keys.backend, &left}}, rows)
	if created != 20 || !errors.Is(err, firn.ErrUnavailable) || !strings.HasPrefix(err.Error(), "line ") {
		t.Fatalf("created %d keys, and then: %v", created, err)
	}
	for _, want := range []int{30, 0} {
		if created, err := load(t.Context(), keys, rows); created != want || err != nil {
			t.Errorf("created %d keys, want %d: %v", created, want, err)
		}
	}
}

func TestAKeyThatAppearsAfterTheCheckIsCompared(t *testing.T) {
	keys := inMemory(t)
	if _, err := load(t.Context(), keys, rowsOf(t, "key,step\na,5\n")); err != nil {
		t.Fatal(err)
	}
	created := func(keyfile.Row, bool) { t.Error("it was created twice") }
	if err := keys.CreateAll(t.Context(), rowsOf(t, "key,step\na,5\n"), created); err != nil {
		t.Error(err)
	}
	if err := keys.CreateAll(t.Context(), rowsOf(t, "key,step\na,6\n"), created); err == nil || !strings.Contains(err.Error(), "its step is 5, not 6") {
		t.Errorf("got %v", err)
	}
}

func TestAClashWithTheStoreCreatesNothing(t *testing.T) {
	keys := inMemory(t)
	if _, err := load(t.Context(), keys, rowsOf(t, "key,start,max,family\nlow,10,,\nbounded,,99,\nold,,,\nt:,,,yes\n")); err != nil {
		t.Fatal(err)
	}
	if err := keys.SetRetired(t.Context(), "old", true); err != nil {
		t.Fatal(err)
	}
	for file, want := range map[string]string{
		"key,start\nnew,\nlow,500\n":          `line 3: key "low" exists with other settings: its mark, 10, is below the start 500`,
		"key,step\nnew,\nbounded,1\n":         "its max is 99, not none",
		"key,period\nnew,\nlow,day\n":         `its period is none, not "day"`,
		"new\nold\n":                          `line 2: key "old" exists, and is retired`,
		"new\nt:\n":                           "its family is true, not false",
		"key,family\nnew,\nt:x,yes\n":         `line 3: families "t:" and "t:x"`,
		"key,family\nnew,\nu:a,yes\nu:,yes\n": `line 4: families "u:a" and "u:"`,
		"key,family\nnew,\n" + strings.Join(numbered("f%d:,yes", 1000), "\n"): "line 1002: a namespace has at most 1000 families",
	} {
		if created, err := load(t.Context(), keys, rowsOf(t, file)); created != 0 || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q created %d keys: %v", file, created, err)
		}
	}
}
