package store

import (
	"strconv"
	"testing"
)

func TestTokensRiseAndOldOnesAreForgotten(t *testing.T) {
	var all tokens
	oldest := all.issue("a", versions{9, 9})
	last := oldest
	for v := range int64(tokensPerName) {
		if at, known := all.versions("a", oldest); !known || at != (versions{9, 9}) {
			t.Fatalf("after %d newer tokens the oldest stands for %v, %t", v, at, known)
		}
		next := all.issue("a", versions{v, 9})
		if next <= last || all.issue("a", versions{v, 9}) != next {
			t.Fatalf("token %d follows %d, or does not stay the same", next, last)
		}
		last = next
	}
	if _, known := all.versions("a", oldest); known {
		t.Error("the oldest token is still known")
	}
	if _, known := all.versions("b", last); known {
		t.Error("a token counts for another name")
	}
}

func TestTokensKeepABoundedNumberOfNames(t *testing.T) {
	var all tokens
	idle, busy := all.issue("idle", versions{1, 1}), all.issue("busy", versions{1, 1})
	for i := range 2*rememberedNames + 1 {
		all.issue(strconv.Itoa(i), versions{1, 1})
		if i%(rememberedNames/2) == 0 && all.issue("busy", versions{1, 1}) != busy {
			t.Fatalf("a name in use got a new token after %d others", i)
		}
	}
	if _, known := all.versions("idle", idle); known || len(all.others.recent)+len(all.others.older) > 2*rememberedNames {
		t.Errorf("%d names are remembered; the idle one too: %t", len(all.others.recent)+len(all.others.older), known)
	}
}

func TestFloodOfKeysPushesOutNoWorkersToken(t *testing.T) {
	var all tokens
	held := all.issue("default/worker/1", versions{1, 2})
	for i := range 2*rememberedNames + 1 {
		all.issue("default/key/"+strconv.Itoa(i), versions{1, 1})
	}
	_, known := all.versions("default/worker/1", held)
	if count := len(all.keys.recent) + len(all.keys.older); !known || count > 2*rememberedKeys {
		t.Errorf("%d keys are remembered; the worker too: %t", count, known)
	}
}
