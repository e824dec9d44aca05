package service

import (
	"errors"
	"testing"
)

func TestToken(t *testing.T) {
	token := NewToken("s3cret")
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
		if err := token.Check(Bearer([]byte(header))); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", header, err, want)
		}
	}
	if none := NewToken(""); none.Required() || none.Check([]byte("anything")) != nil {
		t.Error("an empty token guards something")
	}
}
