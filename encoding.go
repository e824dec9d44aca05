package firn

import (
	"fmt"
	"math"
	"strings"
)

// Both alphabets are in ASCII order. Base32 is Crockford's: no I, L, O or U.
const (
	base62Alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	base32Alphabet = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"

	maxBase62Len = 11
	base32Len    = 13
)

// Base62 returns the ID in up to 11 digits and letters, for short URLs.
func (id ID) Base62() string { return string(id.AppendBase62(make([]byte, 0, maxBase62Len))) }

// AppendBase62 appends what [ID.Base62] returns.
func (id ID) AppendBase62(dst []byte) []byte {
	var buf [maxBase62Len]byte
	i := len(buf)
	for n := uint64(id); ; {
		i--
		buf[i] = base62Alphabet[n%62]
		if n /= 62; n == 0 {
			return append(dst, buf[i:]...)
		}
	}
}

// ParseBase62 reads what [ID.Base62] returns.
func ParseBase62(s string) (ID, error) {
	if s != "" && len(s) <= maxBase62Len {
		if id, ok := parseDigits(s, base62Alphabet); ok {
			return id, nil
		}
	}
	return 0, fmt.Errorf("%w: %.40q is not a base62 ID: want 1 to %d of 0-9, A-Z and a-z, below 2^63", ErrInvalid, s, maxBase62Len)
}

// Base32 returns the ID in exactly 13 characters that sort as the IDs do.
func (id ID) Base32() string { return string(id.AppendBase32(make([]byte, 0, base32Len))) }

// AppendBase32 appends what [ID.Base32] returns.
func (id ID) AppendBase32(dst []byte) []byte {
	var buf [base32Len]byte
	for i, n := len(buf)-1, uint64(id); i >= 0; i, n = i-1, n/32 {
		buf[i] = base32Alphabet[n%32]
	}
	return append(dst, buf[:]...)
}

// ParseBase32 reads what [ID.Base32] returns, in either letter case.
func ParseBase32(s string) (ID, error) {
	// Upper-casing shortens a few non-ASCII letters into ASCII ones, hence both lengths.
	if upper := strings.ToUpper(s); len(s) == base32Len && len(upper) == base32Len {
		if id, ok := parseDigits(upper, base32Alphabet); ok {
			return id, nil
		}
	}
	return 0, fmt.Errorf("%w: %.40q is not a base32 ID: want %d of 0-9 and A-Z without I, L, O and U, below 2^63", ErrInvalid, s, base32Len)
}

func parseDigits(s, alphabet string) (ID, bool) {
	base := int64(len(alphabet))
	var n int64
	for i := range len(s) {
		digit := int64(strings.IndexByte(alphabet, s[i]))
		if digit < 0 || n > (math.MaxInt64-digit)/base {
			return 0, false
		}
		n = n*base + digit
	}
	return ID(n), true
}
