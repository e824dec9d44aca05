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
	if _, known := all.versions("idle", idle); known || len(all.recent)+len(all.older) > 2*rememberedNames {
		t.Errorf("%d names are remembered; the idle one too: %t", len(all.recent)+len(all.older), known)
	}
}

func TestPagesPushOutNoWritersToken(t *testing.T) {
	var all tokens
	at := versions{1, 2}
	held, paged := all.issue("held", at), all.issueForPage("paged", at)
	if got, known := all.versions("paged", paged); !known || got != at || all.issue("paged", at) != paged || all.issueForPage("held", at) != held {
		t.Fatalf("a page's token stands for %v, %t, or differs from a read's", got, known)
	}
	for i := range 2*rememberedNames + 1 {
		all.issueForPage(strconv.Itoa(i), at)
	}
	_, known := all.versions("held", held)
	if count := len(all.recentPaged) + len(all.olderPaged); !known || count > 2*pagedNames {
		t.Errorf("%d paged names are remembered; the writer's too: %t", count, known)
	}
}
