package service

import (
	"bytes"
	"crypto/sha256"
	"crypto/subtle"
)

// A Token guards a set of requests. The zero value lets everyone in.
type Token struct {
	required bool
	digest   [sha256.Size]byte // digests have one length, so comparing them hides the token's too
}

// NewToken returns a guard for the secret, or the zero Token if it is empty.
func NewToken(secret string) Token {
	return Token{required: secret != "", digest: sha256.Sum256([]byte(secret))}
}

// Required reports whether callers must present the token.
func (t *Token) Required() bool { return t.required }

// Check returns nil, [ErrNoToken] or [ErrWrongToken]. Its time does not depend on the secret.
func (t *Token) Check(presented []byte) error {
	if !t.required {
		return nil
	}
	if len(presented) == 0 {
		return ErrNoToken
	}
	if digest := sha256.Sum256(presented); subtle.ConstantTimeCompare(digest[:], t.digest[:]) != 1 {
		return ErrWrongToken
	}
	return nil
}

// Bearer returns the token in the value of an Authorization header, or nil.
func Bearer(authorization []byte) []byte {
	scheme, token, _ := bytes.Cut(authorization, []byte(" "))
	if !bytes.EqualFold(scheme, []byte("Bearer")) {
		return nil
	}
	return bytes.TrimSpace(token)
}
