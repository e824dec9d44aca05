package access

import (
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"
)

func mustParse(t *testing.T, text string) []Token {
	t.Helper()
	tokens, err := Parse(text, Issuing)
	if err != nil {
		t.Fatal(err)
	}
	return tokens
}

func guardOf(t *testing.T, text string) *Guard {
	t.Helper()
	return NewGuard(mustParse(t, text), slog.New(slog.DiscardHandler))
}

func login(t *testing.T, g *Guard, secret string) *Caller {
	t.Helper()
	caller, err := g.Check([]byte(secret))
	if err != nil {
		t.Fatal(err)
	}
	return caller
}

func TestCheck(t *testing.T) {
	guard := guardOf(t, "s3cret")
	for header, want := range map[string]error{
		"Bearer s3cret":   nil,
		"bearer  s3cret ": nil,
		"":                ErrNoToken,
		"Bearer":          ErrNoToken,
		"Basic s3cret":    ErrNoToken,
		"Bearer s3cre":    ErrWrongToken,
		"Bearer s3crets":  ErrWrongToken,
		"Bearer S3CRET":   ErrWrongToken,
	} {
		if _, err := guard.Check(Bearer([]byte(header))); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", header, err, want)
		}
	}
	none := NewGuard(nil, nil)
	if n, err := login(t, none, "anything").Admit(Want{Least: 1, Most: 5}); none.Required() || n != 5 || err != nil {
		t.Error("no token guards something")
	}
}

func TestScopes(t *testing.T) {
	guard := guardOf(t, "all\nname=a token=flakes snowflake\nname=b token=shop keys=order,eu:\nname=c token=counters keys=*")
	for secret, want := range map[string]string{"all": "+++++", "flakes": "+----", "shop": "-++--", "counters": "-++++"} {
		got := ""
		for _, w := range []Want{{Snowflake: true}, {Key: []byte("order")}, {Key: []byte("eu:1")}, {Key: []byte("Order")}, {Key: []byte("eu")}} {
			if _, err := login(t, guard, secret).Admit(w); errors.Is(err, ErrForbidden) {
				got += "-"
			} else {
				got += "+"
			}
		}
		if got != want {
			t.Errorf("%s may take %s, want %s", secret, got, want)
		}
	}
}

func TestRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const file = "name=shop token=old rate=100 burst=1000\nname=shop token=new rate=100 burst=1000"
		guard := guardOf(t, file)
		expect := func(secret string, least, most, want int, wantErr error) {
			t.Helper()
			if n, err := login(t, guard, secret).Admit(Want{Snowflake: true, Least: least, Most: most}); n != want || !errors.Is(err, wantErr) {
				t.Fatalf("%d to %d IDs: got %d, %v; want %d, %v", least, most, n, err, want, wantErr)
			}
		}
		expect("old", 1001, 1001, 0, ErrForbidden)
		expect("old", 1, 1_000_000, 500, nil)
		login(t, guard, "old").Settle(500, 100)
		expect("new", 900, 900, 900, nil)
		expect("old", 1, 1, 0, ErrRateLimited)

		guard.Replace(mustParse(t, file+"\nanother"))
		expect("new", 1, 1, 0, ErrRateLimited)
		time.Sleep(time.Second / 2)
		expect("new", 51, 51, 0, ErrRateLimited)
		expect("new", 50, 50, 50, nil)
		time.Sleep(time.Hour)
		expect("new", 1000, 1000, 1000, nil)
		expect("new", 1, 1, 0, ErrRateLimited)
		for _, usage := range guard.Usage() {
			if want := (Usage{"shop", 1, 100, 1, 4}); usage.Name == "shop" && usage != want {
				t.Errorf("got %+v, want %+v", usage, want)
			}
		}
	})
}

func TestRecheck(t *testing.T) {
	guard := guardOf(t, "stays\ngoes\nnarrows")
	stays, goes, narrows := login(t, guard, "stays"), login(t, guard, "goes"), login(t, guard, "narrows")
	guard.Replace(mustParse(t, "stays\nname=less token=narrows snowflake"))
	if guard.Recheck(stays) != stays || guard.Recheck(goes) != nil || guard.Recheck(narrows).Name() != "less" {
		t.Error("a connection does not follow the new tokens")
	}
}
